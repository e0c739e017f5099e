// run: global=26 local=13 words=78 expect=out[i] == 4096 - 78 + i
// run: global=64 local=32 words=192 expect=out[i] == 4096 - 192 + i
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    vstore3(vload3(i, in + 4096 - 3 * get_global_size(0)), i, out);
}
