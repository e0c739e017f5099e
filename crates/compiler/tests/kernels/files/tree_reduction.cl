// The last stages run only the few items that have work.
// run: global=512 local=128 words=4 expect=out[i] == 128 * 128 * i + 127 * 64
// code: no gather, no scatter, width 1, width 2, lacks vmaskmov
kernel void k(global int *out, global const int *in, int n) {
    local int part[128];
    uint l = get_local_id(0);
    part[l] = in[get_global_id(0)];
    for (uint s = get_local_size(0) / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < s) part[l] += part[l + s];
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}
