// The items past the end of the data skip two barriers, and rows of different lengths go round others. All meet again at the last.
// run: global=256 local=128 n=200 expect=out[i] == ((i ^ 127) < n ? ((i ^ 127) ^ 1) + 3 * (0 + 1 + 2) * ((i ^ 127) % 3) : -5)
// run: global=96 local=32 n=0 expect=out[i] == -5
// run: global=128 local=128 n=128 expect=out[i] == ((i ^ 127) ^ 1) + 3 * (0 + 1 + 2) * ((i ^ 127) % 3)
kernel void k(global int *out, global const int *in, int n) {
    local int pairs[128], results[128];
    int l = get_local_id(0), i = get_global_id(0), result = -5;
    if (i < n) {
        pairs[l] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        result = pairs[l ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int round = 0; round < in[3]; round++) {
            for (int step = 0; step < in[i] % 3; step++) {
                pairs[l] = 3 * round;
                barrier(CLK_LOCAL_MEM_FENCE);
                result += pairs[l];
            }
        }
    }
    results[l] = result;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = results[get_local_size(0) - 1 - l];
}
