// run: global=128 local=64 words=2 expect=out[i] == (i ? 127 : -1)
// code: width 1
kernel void k(global int *out, global const int *in, int n) {
    while (atomic_cmpxchg(out, -1, 0) != -1) {}
    ((volatile global int *)out)[1]++;
    atomic_xchg(out, -1);
}
