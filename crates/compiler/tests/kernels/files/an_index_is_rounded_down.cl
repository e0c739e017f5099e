// run: global=64 local=32 n=7 expect=out[i] == 2 * i + 6 + 1
// run: global=26 local=13 n=4 expect=out[i] == 2 * i + 4
// code: cold, no gather
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), at = 2 * i + n;
    out[i] = in[at & ~1] + in[at & 1];
}
