// Neighbouring elements share one address, and their stores to local memory pass the loads from global memory between.
// run: global=32 local=32 words=256 expect=out[i] == 255 - i
// code: lacks vinsertps, lacks vpextrd
kernel void k(global int *out, global const int *in) {
    local int s[256];
    int l = get_local_id(0);
    for (int j = 0; j < 8; j++) s[8 * l + j] = in[8 * l + j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 8; j++) out[32 * j + l] = s[255 - 32 * j - l];
}
