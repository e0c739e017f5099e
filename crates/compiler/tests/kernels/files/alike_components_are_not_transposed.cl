// run: global=64 local=32 words=256 n=3 expect=out[i] == (3 * i > 40 ? 3 * i : n) + (i % 4 ? 0 : i / 4)
// run: global=39 local=13 words=156 n=3 expect=out[i] == (3 * i > 40 ? 3 * i : n) + (i % 4 ? 0 : i / 4)
// code: lacks vunpck, lacks vpunpck, lacks vshufp, lacks vpshufb
kernel void k(global int4 *out, global const int4 *in, int n) {
    int i = get_global_id(0);
    int4 scaled = in[i] * n;
    out[i] = (scaled > 40 ? scaled : n) + convert_int4(((global const uchar4 *)in)[i]);
}
