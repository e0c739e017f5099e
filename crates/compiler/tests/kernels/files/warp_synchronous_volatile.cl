// run: global=64 local=64 words=1 expect=out[0] == 2016
// code: width 32
kernel void k(global int *out, global const int *in, int n) {
    local volatile int s[64];
    int l = get_local_id(0);
    s[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l >= 32) return;
    for (int d = 32; d; d /= 2) s[l] += s[l + d];
    if (l == 0) out[0] = s[0];
}
