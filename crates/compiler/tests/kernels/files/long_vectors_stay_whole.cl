// The buffers are not aligned as their casts claim.
// run: global=9 local=1 words=73 n=5 expect=out[i] == (i == 0 ? -1 : max(8 * (((i - 1) ^ 7) + 1), 40) + (i - 1) / 8 * 8 + 1 + (i - 1) / 8 % 8)
// run: global=12 local=4 words=97 n=5 expect=out[i] == (i == 0 ? -1 : max(8 * (((i - 1) ^ 7) + 1), 40) + (i - 1) / 8 * 8 + 1 + (i - 1) / 8 % 8)
// code: cold, width 1, has vpmaxsd, lacks vpinsrd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    volatile int shift = 3;
    int8 given = ((global const int8 *)(in + 1))[i], is_small = given < n;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int8 turned = as_int8(rotate(as_uint8(select(given, (int8)n, is_small)), (uint8)shift));
    ((global int8 *)(out + 1))[i] = max(turned.s76543210, 8 * n) + given[i % 8];
}
