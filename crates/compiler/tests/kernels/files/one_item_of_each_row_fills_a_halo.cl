// run: global=64x16 local=16x8 n=64 expect=out[i] == (x % 16 ? i - 1 : x ? i - 1 : i)
// run: global=26x6 local=13x3 n=26 expect=out[i] == (x ? i - 1 : i)
// code: no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    local int near[8][17];
    int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
    near[j][i + 1] = in[y * n + x];
    if (i == 0) near[j][0] = in[y * n + max(x - 1, 0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * n + x] = near[j][i];
}
