// run: global=64 local=32 expect=out[i] == 3 * i + 5 * (i + 1)
// run: global=26 local=13 expect=out[i] == 3 * i + 5 * (i + 1)
// code: lacks vpinsrb
kernel void k(global int *out, global const uchar *in, int n) {
    int i = get_global_id(0), sum = 0;
    for (int j = 0; j < 8; j++) sum += in[4 * i + j] * (3 + j / 2);
    out[i] = sum;
}
