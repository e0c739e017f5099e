// run: global=512 local=128 n=100 expect=out[i] == i / 18 * 100 + i % 18
// run: global=512 local=128 n=145 expect=out[i] == i / 18 * 145 + i % 18
// code: avx512, has vperm
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = in[(int)(i / 18 * n + i % 18)];
}
