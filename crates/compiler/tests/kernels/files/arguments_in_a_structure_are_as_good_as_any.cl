// Its rows are walked in pieces, its sum stays out of memory, and hot code divides by a constant.
// run: global=64 local=64 n=40 expect=out[i] == (40 * 40 * i + 780 - 1) / 40
// code: lacks vdivp, lacks vcvttpd2dq
// code: untuned, has vpunpck
typedef struct { global int *out; global const int *in; int n; } Arguments;
kernel void k(Arguments a) {
    int i = get_global_id(0);
    for (int j = 0; j < a.n; j++) a.out[i] += a.in[i * a.n + j];
    a.out[i] /= a.n;
}
