// run: global=256 local=128 n=100 expect=out[i] == i / 16 * n + i % 16 + i / n * 128 + i % n
// code: cold, no gather
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = in[i / 16 * n + i % 16] + in[i / n * 128 + i % n];
}
