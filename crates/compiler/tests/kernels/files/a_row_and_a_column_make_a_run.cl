// run: global=128 local=64 n=50 expect=out[i] == (i % 20 > 1 ? i / 20 * n + i % 20 - 2 : 0)
// run: global=128 local=64 n=20 expect=out[i] == (i % 20 > 1 ? i - 2 : 0)
// run: global=128 local=64 n=-1 expect=out[i] == (i % 20 > 1 && i / 20 * n + i % 20 > 1 ? i / 20 * n + i % 20 - 2 : 0)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), x = i % 20 - 2, at = i / 20 * n + x;
    out[i] = x >= 0 && at >= 0 ? in[at] : 0;
}
