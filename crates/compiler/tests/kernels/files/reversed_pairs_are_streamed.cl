// run: global=256 local=64 words=512 expect=out[i] == (i % 2 ? 3 : 1) * (255 - i / 2)
// code: streams, has vmovnt
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    vstore2((int2)(in[i], 3 * in[i]), 255 - i, out);
}
