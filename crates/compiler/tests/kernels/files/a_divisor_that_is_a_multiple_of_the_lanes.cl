// run: global=256 local=64 n=30 expect=out[i] == i / 24 * n + i % 24
// code: no gather, lacks vgather, lacks vpmuludq
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = in[i / 24 * n + i % 24];
}
