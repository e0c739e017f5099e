// run: global=32x32 local=8x8 n=0 expect=out[i] == x * 32 + y
// run: global=32x32 local=16x16 n=0 expect=out[i] == x * 32 + y
// The clamp makes some rows the same.
// run: global=32x32 local=8x8 n=5 expect=out[i] == x * 32 + min(y, 26)
// code: has unpck
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * 32 + x] = in[x * 32 + min(y, 31 - n)];
}
