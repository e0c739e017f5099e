// run: global=24x48 local=8x16 n=48 expect=out[i] == i + i / 48 / 8 * 1000 + i % 48 / 16 * 100 + 15 - i % 16
// run: global=12x20 local=3x5 n=20 expect=out[i] == i + i / 20 / 3 * 1000 + i % 20 / 5 * 100 + 4 - i % 20 % 5
// code: cold, no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    local int rows[8][16];
    int at = get_global_id(0) * n + get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    rows[x][y] = get_local_linear_id() / get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = in[at] + get_group_id(0) * 1000 + get_group_id(1) * 100 + rows[x][get_local_size(1) - 1 - y];
}
