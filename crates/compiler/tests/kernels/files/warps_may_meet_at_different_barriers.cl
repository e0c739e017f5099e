// On a GPU any barrier pairs with any other. The first warp fills a table and leaves, the second makes a value in each round, and
// the rest add those up.
// run: global=256 local=128 n=3 expect=out[i] == (l < 32 ? -1 : l < 64 ? 0 : 7 * (l % 32) + n * (i - l + 32 + l % 32) + n * (n - 1) / 2)
// run: global=96 local=96 n=0 expect=out[i] == (l < 32 ? -1 : l < 64 ? 0 : 7 * (l % 32))
kernel void k(global int *out, global const int *in, int n) {
    local int table[32], made[2][32];
    int l = get_local_id(0), i = get_global_id(0), sum = 0;
    if (l < 32) {
        table[l] = 7 * in[l];
        barrier(CLK_LOCAL_MEM_FENCE);
        return;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l / 32 == 1) {
        for (int round = 0; round < n; round++) {
            made[round % 2][l % 32] = in[i] + round;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    } else {
        sum = table[l % 32];
        for (int round = 0; round < n; round++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += made[round % 2][l % 32];
        }
    }
    out[i] = sum;
}
