// run: global=512 local=64 words=16 expect=((double *)out)[i / 2] == 63 * (i / 2) + 64 * 252
// code: avx512, has vcompresspd
kernel void k(global double *out, global const int *in) {
    int i = get_global_id(0);
    if (i < 8) out[i] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (in[i] % 512 >= 8) __atomic_fetch_add(out + (in[i] & 7), (double)i, __ATOMIC_RELAXED);
}
