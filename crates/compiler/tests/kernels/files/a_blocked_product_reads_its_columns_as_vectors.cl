// run: global=128 local=64 expect=out[i] == 4 * (64 * (i & 15) + 28) + 8 * 768
// code: lacks vpunpck
kernel void k(global int *out, global const int *in) {
    local int tile[4][128];
    int l = get_local_id(0), sum = 0;
    for (int at = l; at < 512; at += 64) tile[at / 128][at % 128] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 0; turn < in[16]; turn++)
        for (int column = 0; column < 8; column++) sum += tile[turn % 4][l % 16 * 8 + column];
    out[get_global_id(0)] = sum / 4;
}
