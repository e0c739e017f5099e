// The loop around the barrier could run once for the group, were no item still waiting when the others come to it.
// run: global=64 local=64 n=2 expect=out[i] == 2
kernel void k(global int *out, global const int *in, int n) {
    local volatile int ready;
    int l = get_local_id(0), turns = 0;
    if (l == 0) ready = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 0)
        while (!ready) {}
    for (; turns < n; turns++) {
        if (l == 63) ready = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[l] = turns;
}
