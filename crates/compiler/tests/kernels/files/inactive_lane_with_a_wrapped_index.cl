// run: global=64 local=32 expect=out[i] == (l == 7 ? 1 : -1)
// run: global=40 local=20 expect=out[i] == (l == 7 ? 1 : -1)
// code: no gather
kernel void k(global int *out, global const int *in, int n) {
    local int s[32];
    uint l = get_local_id(0);
    s[l] = in[l] >= 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l > 0 && s[l] != s[l - 1]) out[get_global_id(0)] = 1;
}
