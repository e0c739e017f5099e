// The loop runs unmasked until its last turn, which must not pass the end of the output.
// run: global=128 local=64 n=1000 words=1000 expect=out[i] == 3 * i
// code: no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 3 * in[i];
}
