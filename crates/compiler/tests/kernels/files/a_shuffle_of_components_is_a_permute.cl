// run: global=16 local=8 words=128 expect=out[i] == (i & ~7 | i * 3 & 7) + (i & ~7 | i & 3 ^ 1) + (i & ~7 | 7 - (i & 7))
// code: one-by-one, has vperm, has vpshufb, lacks vpinsr
kernel void k(global uint8 *out, global const uint8 *in) {
    uint8 words = in[get_global_id(0)];
    uchar8 bytes = convert_uchar8(words);
    uint8 from_floats = as_uint8(shuffle(as_float4(words.lo), words ^ 1));
    out[get_global_id(0)] = shuffle(words, words * 3) + from_floats + convert_uint8(shuffle(bytes, ~bytes));
}
