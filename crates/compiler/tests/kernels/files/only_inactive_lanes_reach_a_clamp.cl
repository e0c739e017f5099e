// run: global=32x4 local=16x4 n=0 expect=out[i] == (l ? i - 1 : -1)
// run: global=32x4 local=16x4 n=5 expect=out[i] == (l ? i - l + max(l - 1, n) : -1)
kernel void k(global int *out, global const int *in, int n) {
    int l = get_local_id(0), i = get_global_linear_id();
    if (l) out[i] = in[i - l + max(l - 1, n)];
}
