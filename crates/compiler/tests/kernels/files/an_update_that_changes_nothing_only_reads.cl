// run: global=256 local=32 words=8 expect=out[i] == -248 - i
// code: has prefetcht0, lacks prefetchw
kernel void k(global int *out, global const int *in) {
    int value = in[get_global_id(0)];
    if (atomic_min(out + value % 8, -value) == 1) out[0] = 0;
}
