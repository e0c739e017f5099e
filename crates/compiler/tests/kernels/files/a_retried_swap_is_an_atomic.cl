// run: global=160 local=80 words=8 expect=((float *)out)[i] == (i == 0 ? 12720 : i == 1 ? -12720 : i == 2 ? 159 : i == 3 ? 480 : 40)
// code: width 32
#define RETRY(p, next) { \
    union { uint bits; float real; } old, new; \
    do { old.real = *(volatile global float *)(p); new.real = next; } \
    while (atomic_cmpxchg((global uint *)(p), old.bits, new.bits) != old.bits); }
static void add(volatile global uint *p, float term) {
    uint old = *p, seen;
    while ((seen = atomic_cmpxchg(p, old, as_uint(as_float(old) + term))) != old) old = seen;
}
static void add_as_in_cuda(global atomic_uint *p, float term) {
    uint old = *(global uint *)p, assumed;
    do {
        assumed = old;
        atomic_compare_exchange_strong_explicit(p, &old, as_uint(term + as_float(assumed)), memory_order_relaxed,
                                                memory_order_relaxed, memory_scope_work_group);
    } while (assumed != old);
}
kernel void k(global uint *out, global const int *in) {
    int i = get_global_id(0);
    for (int place = 0; place < 8; place++) atomic_cmpxchg(out + place, -1, 0);
    float x = in[i];
    add(out, x);
    RETRY(out + 1, old.real - x)
    RETRY(out + 2, fmax(x, old.real))
    for (float term = 3; (term = atomic_xchg((global float *)out + 3, atomic_xchg((global float *)out + 3, 0) + term)) != 0;);
    add_as_in_cuda((global atomic_uint *)out + 4 + in[i] % 4, 1);
}
