// run: global=8x33024 local=8x256 n=8 expect=out[i] == 3 * (y / 8192 * n + x) + 28
// code: any-grid, has k.edges
// code: split, lacks k.edges
kernel void k(global int *out, global const int *in, int n) {
    uint x = get_global_id(0), y = get_global_id(1), at = y / 8192 * n + x;
    out[y * n + x] = in[(int)(at + 2)] + in[(int)(at + 9)] + in[(int)(at + 17)];
}
