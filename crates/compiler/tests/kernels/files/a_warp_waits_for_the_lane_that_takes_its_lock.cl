// run: global=128 local=64 expect=out[i] == 21 + i / 32
kernel void k(global int *out, global const int *in) {
    local int locks[2];
    int warp = get_sub_group_id(), leads = get_sub_group_local_id() == 0, tries = 0;
    if (leads) locks[warp] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (leads)
        do tries++;
        while (atomic_inc(&locks[warp]) < 20 + in[get_global_id(0) / 32]);
    out[get_global_id(0)] = sub_group_shuffle(tries, 0);
    if (leads) atomic_xchg(&locks[warp], 0);
}
