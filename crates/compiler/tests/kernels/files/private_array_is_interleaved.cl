// run: global=64 local=32 n=9 expect=out[i] == 9 * i + 36
// code: cold, no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    int p[16], i = get_global_id(0), sum = 0;
    for (int j = 0; j < n; j++) p[j] = in[i + j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < n; j++) sum += p[n - 1 - j];
    out[i] = sum;
}
