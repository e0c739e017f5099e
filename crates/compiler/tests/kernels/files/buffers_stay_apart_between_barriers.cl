// run: global=64 local=32 n=20 expect=out[i] == 5 * i + (i ^ 1)
// code: lacks vpmulld
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), before = in[i];
    out[i] = i;
    int same = in[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    int other = out[i ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = before * (same - before + 5) + other;
}
