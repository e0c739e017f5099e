// run: global=4096 local=64 expect=out[i] == (i >> 8) + (i & 255) * 3
// code: lacks vpunpck, lacks vpmovzx
kernel void k(global int *out, global const uchar *in) {
    int i = get_global_id(0);
    out[i] = in[4 * i + 1] + in[4 * i + 3] + 3 * (i & 255);
}
