// run: global=512 local=64 n=500 expect=out[i] == (i < n ? 2 * i : -1)
// run: global=320 local=64 n=4000 words=4096 expect=out[i] == (i < n ? 2 * i : -1)
// code: untuned, has prefetcht0, has cmov
kernel void k(global int *out, global const int *in, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 2 * in[i];
}
