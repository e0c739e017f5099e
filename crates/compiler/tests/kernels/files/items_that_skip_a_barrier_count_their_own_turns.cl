// Where items poll, those that skip a barrier get a turn ahead.
// run: global=128 local=64 n=5 expect=out[i] == (i % 3 == 0 ? 0 + 3 : i % 3 == 1 ? 1 + 4 : 2)
kernel void k(global int *out, global const int *in, int n) {
    local int ready, own[64];
    int l = get_local_id(0), i = get_global_id(0), sum = 0;
    if (l == 0) ready = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 63) atomic_xchg(&ready, 1);
    while (atomic_or(&ready, 0) == 0) {}
    for (int round = 0; round < n; round++) {
        if ((in[i] + 2 * round) % 3 == 0) {
            own[l] = round;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += own[l] == round ? round : 100;
        }
    }
    out[i] = sum;
}
