// The sum passes through the loading region untouched, and rows of a tile share their loads.
// run: global=16x16 local=8x8 n=16 expect=out[i] == 4096 * y * x / 16 + 30720 * y + 120 * x + 19840
// code: no gather, no scatter, width 32
kernel void k(global int *out, global const int *in, int n) {
    local int a[8][8], b[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1), sum = 0;
    for (int t = 0; t < n; t += 8) {
        a[y][x] = in[row * n + t + x];
        b[y][x] = in[(t + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 8; j++) sum += a[y][j] * b[j][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}
