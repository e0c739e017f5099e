// run: global=96 local=32 n=1000 words=1010 expect=out[i] == (i < n ? i % 96 : -1)
kernel void k(global int *out, global const int *in, int n) {
    int kept[40];
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        if (i < get_global_size(0)) kept[in[7]] = i;
        out[i] = kept[in[8] - 1];
    }
}
