// run: global=96 local=32 n=1000 words=1010 expect=out[i] == (i < n ? i / (n / 25) + 2 * i - 1 : -1)
// run: global=300 local=100 n=275 expect=out[i] == (i < n ? i / (n / 25) + 2 * i - 1 : -1)
// run: global=640 local=128 n=500 expect=out[i] == (i < n ? i / (n / 25) + 2 * i - 1 : -1)
// run: global=64 local=32 n=-900 expect=out[i] == -1
// code: any-size, by spans
kernel void k(global int *out, global const int *in, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] += in[i / (n / 25)] + 2 * i;
}
