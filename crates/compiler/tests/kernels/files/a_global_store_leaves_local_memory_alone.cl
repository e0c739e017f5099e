// run: global=64 local=32 n=20 expect=out[i] == 5 * (i - l + 3)
// code: untuned, lacks vpmulld, lacks imul
kernel void k(global int *out, global const int *in, int n) {
    local int tile[32];
    int i = get_global_id(0);
    tile[get_local_id(0)] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = tile[3];
    out[i] = 0;
    out[i] = before * (tile[3] - before + 5);
}
