// run: global=256 local=128 expect=out[i] == (l < 64 ? 2 * i + 1 : i)
// run: global=80 local=40 expect=out[i] == 2 * i + 1
kernel void k(global int *out, global const int *in) {
    local int t[128];
    uint l = get_local_id(0), warp = l / 32;
    t[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warp < 2) t[l] += t[l] + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (warp == 0) t[l] += warp;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = t[l];
}
