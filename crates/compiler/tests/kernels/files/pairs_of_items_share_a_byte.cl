// run: global=128 local=64 n=8 expect=out[i] == (i % 4 < 2 ? i / 4 + 2 : 0)
// code: lacks vpinsr
kernel void k(global int *out, global const uchar *in, int n) {
    int i = get_global_id(0);
    out[i] = in[n + (i & ~1)];
}
