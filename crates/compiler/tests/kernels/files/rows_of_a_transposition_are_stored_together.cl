// run: global=32x32 local=8x8 expect=out[i] == x * 32 + y + 2 * (x * 32 + y + 1024)
// run: global=32x32 local=16x16 expect=out[i] == x * 32 + y + 2 * (x * 32 + y + 1024)
// code: has unpck
kernel void k(global int *out, global const int *in) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * 32 + y] = in[y * 32 + x] + 2 * in[y * 32 + x + 1024];
}
