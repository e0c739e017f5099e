// run: global=96 local=32 n=1000 words=1010 expect=out[i] == (i < n ? i + i % 96 : -1)
kernel void k(global int *out, global const int *in, int n) {
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = in[i] + get_global_id(0);
}
