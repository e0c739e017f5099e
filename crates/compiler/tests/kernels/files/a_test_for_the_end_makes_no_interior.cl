// run: global=128 local=32 n=100 expect=out[i] == (i < n ? i : -1)
// code: split, lacks k.edges
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0);
    if (x < n) out[x] = in[x];
}
