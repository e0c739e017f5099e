// run: global=64x64 local=16x8 n=64 expect=out[i] == (y + 63) % 64 * 64 + (x + 1) % 64 + (y + 2) % 64 * 64 + (x + 61) % 64
// code: split, has k.edges
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = in[(y + n - 1) % n * n + (x + 1) % n] + in[(y + 2) % n * n + (x + n - 3) % n];
}
