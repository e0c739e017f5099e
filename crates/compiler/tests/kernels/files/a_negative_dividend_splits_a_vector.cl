// run: global=256 local=64 n=-2 expect=out[i] == 1000 + (i + 64 * n) / 24 * 30 + (i + 64 * n) % 24
// code: no gather
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), place = i + 64 * n;
    out[i] = in[1000 + place / 24 * 30 + place % 24];
}
