// run: global=64 local=64 words=65 expect=out[i] == (i < 64 ? i : 63)
// code: streams, lacks movnt
kernel void k(global int *out, global const int *in, int n) {
    out[get_global_id(0)] = in[get_global_id(0)];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(out + 64);
}
