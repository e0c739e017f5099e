// Items that skip the barrier to reach the common store must not be stopped by a cut there.
// run: global=64 local=64 n=40 expect=out[i] == (i < n ? n - 1 - i : 7)
kernel void k(global int *out, global const int *in, int n) {
    local int s[64];
    int l = get_local_id(0), result = 7;
    if (l < n) {
        s[l] = l;
        barrier(CLK_LOCAL_MEM_FENCE);
        result = s[n - 1 - l];
    }
    out[l] = result;
}
