// run: global=128 local=64 expect=out[i * 5 % 128] == i * i % 4096
// code: a gather, a scatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), j = in[i];
    out[j * 5 % 128] = in[j * j % 4096];
}
