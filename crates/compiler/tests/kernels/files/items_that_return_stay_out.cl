// run: global=128 local=64 n=40 expect=out[i] == (l < n ? n - 1 - l : -1)
kernel void k(global int *out, global const int *in, int n) {
    local int s[64];
    int l = get_local_id(0);
    if (l >= n) return;
    s[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = s[n - 1 - l];
}
