// run: global=64 local=64 words=3 expect=out[i] == (i == 0 ? 63 : i == 1 ? -1 : out[2]) && out[2] >= 127
kernel void k(global int *out, global const int *in) {
    // Its first guess is wrong, and each try is counted.
    int old = -7, seen;
    while (atomic_inc(out + 2), (seen = atomic_cmpxchg(out, old, old + 1)) != old) old = seen;
    do old = ((volatile global int *)out)[1];
    while (atomic_cmpxchg(out + 1, old, 5 - old) != old);
}
