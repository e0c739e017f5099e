// run: global=256 local=128 n=100 expect=out[i] == i / 10 * 100 + i % 10
// run: global=256 local=128 n=163 expect=out[i] == i / 10 * 163 + i % 10
// code: has vperm
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = in[(int)(i / 10 * n + i % 10)];
}
