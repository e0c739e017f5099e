// run: global=1500x2 local=1x1 n=3 expect=out[i] == (x % 3 ? x * n : x + 1500 + y)
// code: no gather, no scatter, width 32
kernel void k(global int *out, global const int *in, int n) {
    int x = get_group_id(0), y = get_global_id(1), value = in[x] * n;
    if (x % 3 == 0) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        value = get_global_id(0) + get_local_id(0) + get_num_groups(0) * get_local_size(0) + y;
    }
    out[y * get_global_size(0) + x] = value;
}
