// The steps lack a barrier after their last read. On a GPU every warp has long since read when the next step writes.
// run: global=512 local=256 expect=out[i] == 256 * (i / 256 * 65536 + 32640) + 32640 + 256 * (i / 256 * 256) + i / 256 * 256 + 255
int sum_of_group(local int *parts, int value) {
    int lane = get_sub_group_local_id();
    value = sub_group_reduce_add(value);
    if (lane == 0) parts[get_sub_group_id()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return sub_group_reduce_add(lane < get_num_sub_groups() ? parts[lane] : 0);
}

kernel void k(global int *out, global const int *in) {
    local int parts[8], last;
    int i = get_global_id(0), total = sum_of_group(parts, sum_of_group(parts, in[i]) + in[i]);
    if (get_local_id(0) == 255) last = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    total += last;
    if (get_local_id(0) == 0) last = in[1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = total * last;
}
