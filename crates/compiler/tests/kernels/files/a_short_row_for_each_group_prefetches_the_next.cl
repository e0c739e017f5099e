// run: global=256 local=64 n=100 expect=out[i] == (i / 64 * 100 + 50) * 100 - 50
// code: untuned, has prefetcht0, has cmov
kernel void k(global int *out, global const int *in, int n) {
    local int total;
    if (get_local_id(0) == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) sum += in[get_group_id(0) * n + i];
    atomic_add(&total, sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = total;
}
