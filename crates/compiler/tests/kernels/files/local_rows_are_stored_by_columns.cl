// The tile is filled as one long row, and the last read goes on into the next item's row.
// run: global=128 local=32 n=9 expect=out[i] == 6 * (81 * i + 36) + 9 * (i & ~31) + (9 * l + n) % 288
// run: global=128 local=32 n=20 expect=out[i] == 6 * (81 * i + 36) + 9 * (i & ~31) + (9 * l + n) % 288
kernel void k(global int *out, global const int *in, int n) {
    local int tile[32][9];
    int l = get_local_id(0), sum = 0;
    for (int at = l; at < 288; at += 32) ((local int *)tile)[at] = in[288 * get_group_id(0) + at];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 0; turn < in[6]; turn++)
        for (int column = 0; column < 9; column++) sum += tile[l][(column + turn) % 9];
    int last = 9 * l + n;
    out[get_global_id(0)] = sum + (last < 288 ? tile[l][n] : tile[l][n - 288]);
}
