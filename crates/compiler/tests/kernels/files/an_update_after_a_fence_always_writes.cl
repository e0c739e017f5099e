// run: global=256 local=32 words=8 expect=out[i] == -248 - i
// code: has prefetchw
kernel void k(global int *out, global const int *in) {
    int value = in[get_global_id(0)];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_min(out + value % 8, -value);
}
