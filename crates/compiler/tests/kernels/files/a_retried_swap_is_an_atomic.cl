// run: global=160 local=80 words=8 expect=((float *)out)[i] == (i == 0 ? 12720 : i == 1 ? -12720 : i == 2 ? 159 : i == 3 ? 480 : 40)
// code: width 16
#define RETRY(p, next) { \
    union { uint bits; float real; } old, new; \
    do { old.real = *(volatile global float *)(p); new.real = next; } \
    while (atomic_cmpxchg((global uint *)(p), old.bits, new.bits) != old.bits); }
static void add(volatile global uint *p, float term) {
    uint old = *p, seen;
    while ((seen = atomic_cmpxchg(p, old, as_uint(as_float(old) + term))) != old) old = seen;
}
kernel void k(global uint *out, global const int *in) {
    int i = get_global_id(0);
    if (i < 8) out[i] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    float x = in[i];
    add(out, x);
    RETRY(out + 1, old.real - x)
    RETRY(out + 2, fmax(x, old.real))
    for (float term = 3; (term = atomic_xchg((global float *)out + 3, atomic_xchg((global float *)out + 3, 0) + term)) != 0;);
    add(out + 4 + in[i] % 4, 1);
}
