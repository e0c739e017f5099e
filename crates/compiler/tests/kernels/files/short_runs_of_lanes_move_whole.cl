// run: global=64 local=32 words=1280 expect=out[i] == (i % 80 < 8 ? i / 80 * 200 + i % 80 : i % 80 / 4 == 10 ? i / 80 * 200 + i % 4 : -1)
// code: no gather, no scatter, lacks vpextr, lacks vpinsr
// code: avx512, no gather, no scatter, lacks vpextr, lacks vpinsr
kernel void k(global int *out, global const int *in, int n) {
    size_t i = get_global_id(0), row = i / 4, column = i % 4;
    ((global int2 *)out)[row * 40 + column] = ((global const int2 *)in)[row * 100 + column];
    out[row * 80 + 40 + column] = in[row * 200 + column];
}
