// A value that is uniform inside the loop differs after it.
// run: global=70 local=35 n=64 expect=out[i] == (i + 2) / 3
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), j;
    for (j = 0; j < n; j++)
        if (in[j] * 3 >= i) break;
    out[i] = j;
}
