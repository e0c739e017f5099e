// run: global=128 local=64 expect=out[i] == i / 32 * 1024 + 496 + (i & ~31 | i * 7 & 31)
// run: global=8x8 local=8x8 expect=out[i] == i / 32 * 1024 + 496 + (i & ~31 | i * 7 & 31)
// code: width 32, no gather
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_linear_id(), sum = in[i];
    for (uint d = 16; d; d /= 2) sum += sub_group_shuffle_xor(sum, d);
    out[i] = sum + sub_group_shuffle(in[i], in[i] * 7 & 31);
}
