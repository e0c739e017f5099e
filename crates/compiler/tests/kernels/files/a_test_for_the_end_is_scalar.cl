// Each comparison wraps, or changes its result, inside some tile.
// run: global=512 local=128 n=300 expect=out[i] == (i < n) + 2 * (i + 2147483500u > 2147483647u) + 4 * (i - 70u < n) + 8 * (i != n - 200 && i >= 3)
// run: global=128x8 local=32x4 n=-5 expect=out[i] == 4 * (x - 70u < n) + 8 * (x >= 3)
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), i = get_global_id(1) * get_global_size(0) + x, sum = 0;
    if (x < n) sum += in[x + 1] - x;
    if ((int)(x + 2147483500u) < in[0]) sum += in[x + 2] - x;
    if (x - 70u < n) sum += in[x + 4] - x;
    if (x != n - 200 && x >= 3) sum += in[x + 8] - x;
    out[i] = sum;
}
