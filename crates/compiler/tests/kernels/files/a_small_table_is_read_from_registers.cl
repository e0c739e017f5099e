// The table may start near the end of a page, and in some groups no item reads it.
// run: global=256 local=64 n=5 expect=out[i] == (i % 128 < 70 ? 5 + (i * 7 & 15) : -1)
// run: global=256 local=64 n=1016 expect=out[i] == (i % 128 < 70 ? 1016 + (i * 7 & 15) : -1)
// run: global=256 local=64 n=4080 expect=out[i] == (i % 128 < 70 ? 4080 + (i * 7 & 15) : -1)
// code: has vperm
// code: avx512, has vperm
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (i % 128 < 70) out[i] = (in + n)[in[i] * 7 & 15];
}
