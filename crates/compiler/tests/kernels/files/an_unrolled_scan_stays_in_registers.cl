// run: global=96 local=32 expect=out[i] == (l + 1) * (2 * i - l) / 2
// run: global=120 local=40 expect=out[i] == (l + 1) * (2 * i - l) / 2
// run: global=256 local=128 expect=out[i] == (l + 1) * (2 * i - l) / 2
// code: unrolled, lacks vtestps, lacks vpcmp, has vpalignr
kernel void k(global int *out, global const int *in, local int *part) {
    int l = get_local_id(0);
    part[l] = in[get_global_id(0)];
    for (int d = 1; d < get_local_size(0); d *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = l >= d ? part[l - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[l] += left;
    }
    out[get_global_id(0)] = part[l];
}
