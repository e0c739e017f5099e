// One thread runs a whole group, so local atomics take no lock.
// run: global=64 local=32 n=8 expect=out[i] == 8
// code: lacks lock
kernel void k(global int *out, global const int *in, int n) {
    local int bins[32];
    int l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < n; i++) atomic_inc(&bins[in[i * 32 + l] * 7 % 32]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[l];
}
