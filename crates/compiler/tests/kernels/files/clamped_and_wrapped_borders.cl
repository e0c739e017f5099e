// run: global=64x4 local=32x2 n=64 expect=out[i] == 3 * y * n + max(x - 2, 0) + (x + 1) % n + (x ? x - 1 : n - 1)
// code: cold, no gather
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), row = get_global_id(1) * n;
    out[row + x] = in[row + max(x - 2, 0)] + in[row + (x + 1) % n] + in[row + (x ? x - 1 : n - 1)];
}
