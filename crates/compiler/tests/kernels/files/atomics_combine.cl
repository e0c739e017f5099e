// Each item gets a ticket of its own, and one locked instruction serves a tile.
// run: global=96 local=48 words=98 expect=out[i] == (i == 0 ? 95 : i == 1 ? 94 : 1)
// code: 1 xadd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[3 + atomic_inc(out)] = 1;
    if (i % 2 == 0) atomic_max(out + 1, i);
}
