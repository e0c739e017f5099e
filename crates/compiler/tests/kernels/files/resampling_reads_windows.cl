// run: global=512 local=64 n=6 expect=out[i] == 2 * (i * 6 / 8) + 1
// run: global=512 local=64 n=40 expect=out[i] == 2 * (i * 5) + 1
// run: global=512 local=64 n=-4 expect=out[i] == 2 * (4094 - (i + 1) / 2) + 1
// code: avx512, has vperm
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), at = (n < 0 ? 4094 : 0) + i * (n / 8.0f);
    out[i] = in[at] + in[at + 1];
}
