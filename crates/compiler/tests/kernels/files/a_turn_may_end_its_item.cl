// run: global=96 local=32 n=1000 words=1010 expect=out[i] == (i < n && (i < 200 || i % 96 != 200 % 96) ? i : -1)
kernel void k(global int *out, global const int *in, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        if (in[i] == 200) return;
        out[i] = i;
    }
}
