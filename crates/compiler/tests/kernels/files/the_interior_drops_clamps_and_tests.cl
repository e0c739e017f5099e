// run: global=96x40 local=16x8 n=90 expect=out[i] == max(y - 1, 0) * n + min(x + 2, n - 1) + (x >= 9 && y < 37 ? (y + 3) * n + x - 9 : 0)
// run: global=65x12 local=13x1 n=39 expect=out[i] == max(y - 1, 0) * n + min(x + 2, n - 1) + (x >= 9 && y < 37 ? (y + 3) * n + x - 9 : 0)
// run: global=16x8 local=16x8 n=90 expect=out[i] == max(y - 1, 0) * n + min(x + 2, n - 1) + (x >= 9 && y < 37 ? (y + 3) * n + x - 9 : 0)
// code: split, has k.edges, no gather
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), sum = in[max(y - 1, 0) * n + min(x + 2, n - 1)];
    if (x - 9 >= 0 && y + 3 < 40) sum += in[(y + 3) * n + x - 9];
    out[y * get_global_size(0) + x] = sum;
}
