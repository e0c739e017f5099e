// run: global=13 local=13 n=1 expect=out[i] == (i < 2 ? 0 : 4 * i - 7)
// run: global=16 local=16 n=3 expect=out[i] == (i < 2 ? 0 : 4 * i - 5)
kernel void k(global int *out, global const int *in, int n) {
    local int table[64];
    int l = get_local_id(0);
    for (int i = l; i < 64; i += get_local_size(0)) table[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = 4 * l - 8 | in[n];
    out[l] = at < 64 ? table[at] : 0;
}
