// Each batch is loaded just before its loop and stored just after, although two sums change places at every barrier.
// run: global=64 local=32 n=3 expect=out[i] == 48 * 3 * (4 * i + 6) + 2 * 24 * (i + 3)
kernel void k(global int *out, global const int *in, int n) {
    local float row[40];
    int l = get_local_id(0), i = get_global_id(0);
    float sums[16] = {0}, total = 0;
    row[l] = in[i];
    if (l < 8) row[32 + l] = in[i + 32];
    for (int round = 0; round < n; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
        for (int t = 0; t < 8; t++)
#pragma unroll
            for (int a = 0; a < 16; a++) sums[a] += (float)(in[a / 4 + 4 * t] & 3) * row[l + a % 4];
        float first = sums[0];
        sums[0] = sums[15], sums[15] = first;
    }
#pragma unroll
    for (int a = 0; a < 16; a++) total += sums[a];
    out[i] = total + sums[0];
}
