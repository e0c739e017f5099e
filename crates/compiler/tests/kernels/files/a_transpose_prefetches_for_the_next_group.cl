// run: global=32x32 local=16x16 words=16384 expect=out[i] == (i % 512 < 32 ? i % 512 * 32 + i / 512 : -1)
// code: untuned, has 32768(
kernel void k(global int *out, global const int *in, int n) {
    local int tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * 32 + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * 512 + top + x] = tile[x][y];
}
