// run: global=128 local=64 n=44 expect=out[i] == 7 * (i ^ 1) + 5 * i + i % 40
kernel void k(global int *out, global const int *in, int n) {
    local int tile[64];
    int l = get_local_id(0), x = in[get_global_id(0)], stack[40];
    tile[l] = 7 * x;
    barrier(CLK_LOCAL_MEM_FENCE);
    int kept = tile[l ^ 1] + 5 * x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int top = 0; top < n + in[0]; top++) stack[top] = top + in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = kept + stack[x % 40];
}
