// run: global=128 local=64 expect=out[i] == 9
// code: width 32
kernel void k(global int *out, global const int *in, int n) {
    local volatile int ready;
    int l = get_local_id(0), seen = 9;
    if (l == 0) ready = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 63) ready = 9;
    if (l == 5) seen = 0;
    while (!seen) seen = ready;
    out[get_global_id(0)] = sub_group_shuffle(seen, 5);
}
