// A launch with an even `n` asks for streaming. In groups of 100, few rows start at a cache line.
// run: global=1024 local=256 n=1000 expect=out[i] == (i < n ? 2 * i + 1 : -1)
// run: global=1000 local=100 n=999 expect=out[i] == (i < n ? 2 * i + 1 : -1)
// run: global=1000 local=100 n=998 expect=out[i] == (i < n ? 2 * i + 1 : -1)
// code: any-size, has vmovnt, has sfence
// code: untuned, has vmovnt
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] + in[i + 1];
}
