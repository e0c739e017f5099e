// run: global=64 local=32 n=7 expect=out[i] == (int)(i * i / 7 + i * i % 1000 * 3 + 5000 / (i + 1))
// run: global=64 local=32 n=-3 expect=out[i] == (int)(i * i / -3 + i * i % 1000 * 3 + 5000 / (i + 1))
// run: global=64 local=32 n=1000000 expect=out[i] == (int)(i * i * 1000000l / n + i * i * 1000000l % 1000 * 3 + 5000 / (i + 1))
// code: has vcvttpd2dq
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    long own = in[i], square = (long)in[i * i] * (n > 100 ? n : 1);
    out[i] = square / n + (ulong)square % 1000 * 3 + 5000 / (own + 1);
}
