// run: global=32 local=16 n=64 expect=out[i] == 4096 * i + 2016
// code: joined, has unpck, lacks vpinsrd
kernel void k(global int *out, global const int *in, int n) {
    int row = get_global_id(0), sum = 0, start = in[row] * 64;
    for (int j = 0; j < n; j++) sum += in[start + j];
    out[row] = sum;
}
