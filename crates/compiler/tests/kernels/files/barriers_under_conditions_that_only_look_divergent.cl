// run: global=48 local=24 n=3 expect=out[i] == 3 * 24 + 300 + 6 * l
kernel void k(global int *out, global const int *in, int n) {
    local int count;
    int l = get_local_id(0), sum = 0;
    if (l == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < n + in[l] - l; i++)
        for (int j = 0; j < 2; j++) {
            sum += l + 100 * j;
            if (in[l] - l + j == 1) { atomic_inc(&count); barrier(CLK_LOCAL_MEM_FENCE); }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = count + sum;
}
