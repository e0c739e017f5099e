// run: global=32x4 local=16x4 expect=out[i] == 5 * x + 32 * (5 * y + 10)
// code: no gather, no scatter
kernel void k(global int *out, global const int *in) {
    local int tile[16][9];
    uint x = get_local_id(0), y = get_local_id(1), at = 32 * y + get_global_id(0), sum = 0;
    tile[x][y] = in[at], tile[x][y + 4] = in[at + 128];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint tap = 0; tap < 5; tap++) sum += tile[x][y + tap];
    out[at] = sum;
}
