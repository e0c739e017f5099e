// run: global=8x8 local=8x8 n=8 expect=out[i] == 2 * i + 5
kernel void k(global int *out, global const int *in, int n) {
    local int tile[64];
    int at = get_local_id(1) * 8 + get_local_id(0);
    tile[at] = at;
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = tile[at];
    tile[in[at]] += 5;
    out[at] = before + tile[at];
}
