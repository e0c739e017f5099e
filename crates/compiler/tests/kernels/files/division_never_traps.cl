// run: global=48 local=48 expect=out[i] == (i % 3 ? 600 / (i % 3) : -1)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), d = in[i] % 3;
    volatile long unused = in[i] / n + (INT_MIN + n) % (n - 1) + (long)i / d;
    out[i] = d ? 600 / d : -1;
}
