// run: global=64 local=32 words=512 expect=out[i] == (i ^ 7) + i / 8
// code: avx512, has vperm, lacks vextract
kernel void k(global int8 *out, global const int8 *in) {
    int i = get_global_id(0);
    out[i] = in[i].s76543210 + i;
}
