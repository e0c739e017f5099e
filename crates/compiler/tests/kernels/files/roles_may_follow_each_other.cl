// Each role has an `if` of its own, and the one that uses what the other makes comes first.
// run: global=128 local=64 n=3 expect=out[i] == (l < 32 ? -1 : n * (i - 32) + n * (n - 1) / 2)
kernel void k(global int *out, global const int *in, int n) {
    local int made[2][32];
    int l = get_local_id(0), i = get_global_id(0), sum = 0;
    if (l >= 32) {
        for (int round = 0; round < n; round++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += made[round % 2][l % 32];
        }
        out[i] = sum;
    }
    if (l / 32 == 0) {
        for (int round = 0; round < n; round++) {
            made[round % 2][l] = in[i] + round;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
}
