// run: global=1024 local=256 n=2 expect=out[i] == i - 2
// code: any-size, lacks vmovnt
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = n * out[i] + in[i];
}
