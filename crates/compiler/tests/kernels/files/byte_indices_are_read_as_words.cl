// run: global=256 local=64 expect=out[i] == 3 * (i % 4 ? 0 : i / 4) + (i % 2 ? 0 : i / 2)
// code: a gather, has shrq
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = 3 * in[((global const uchar *)in)[i]] + in[((global const ushort *)in)[i]];
}
