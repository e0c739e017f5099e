// run: global=128 local=64 words=256 expect=out[i] == (i < 128 ? i - 1 : i - 129)
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0);
    atomic_add(out + i, i);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[128 + (i ^ 1)] = out[i ^ 1];
}
