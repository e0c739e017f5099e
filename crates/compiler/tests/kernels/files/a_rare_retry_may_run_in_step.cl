// run: global=128 local=64 words=1 expect=out[0] == 126
// code: width 1
// code: in-step, width 32
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), best = atomic_or(out, 0);
    while ((best < 0 || (in[best] ^ 1) < (in[i] ^ 1)) && atomic_cmpxchg(out, best, i) != best) best = atomic_or(out, 0);
}
