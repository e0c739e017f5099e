// Each item's terms would give another sum in any other order. A call makes more of them than a journal starts with.
// run: global=2048 local=64 n=20 words=1025 expect=((float *)out)[i] == (i == 0 ? 1024 * 20 : i % 3 ? 1 : 3)
// code: has callq	*
static void add(volatile global float *p, float term) {
    uint old;
    do old = as_uint(*p); while (atomic_cmpxchg((volatile global uint *)p, old, as_uint(as_float(old) + term)) != old);
}
kernel void k(global float *out, global const int *in, int n) {
    int i = get_global_id(0), own = in[i] / 2 + 1;
    if (in[i] % 2 == 0) out[own] = 0;
    if (i == 0) out[0] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (in[i] % 2) return;
    for (int turn = 0; turn < n; turn++) {
        add(out + own, 1e20f);
        add(out, 1);
        __atomic_fetch_sub(out + own, 1e20f, __ATOMIC_RELAXED);
        add(out + own, 1);
        if (own % 3 == 0) add(out + own, 2);
    }
}
