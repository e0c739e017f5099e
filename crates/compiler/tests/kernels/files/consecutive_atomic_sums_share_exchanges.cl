// run: global=96 local=48 n=0 words=96 expect=out[i] == (i % 5 ? i - 1 : -1)
// run: global=96 local=48 n=3 words=101 expect=out[i] == (i >= n && i < 96 + n && (i - n) % 5 ? i - n - 1 : -1)
// code: has cmpxchg16b
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (in[i] % 5) atomic_add(out + n + i, in[i]);
}
