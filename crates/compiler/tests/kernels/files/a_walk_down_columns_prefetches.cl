// run: global=512 local=64 n=8 expect=out[i] == 8 * i + 28 * 512
// code: untuned, has prefetcht0
kernel void k(global int *out, global const int *in, int n) {
    int sum = 0;
    for (int row = 0; row < n; row++) sum += in[row * get_global_size(0) + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
