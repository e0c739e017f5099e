// run: global=512 local=256 n=1536 expect=out[i] == 96 * (i / 32 * 32 + 16) - 48 + 32 * 1536
// run: global=256 local=128 n=40 expect=out[i] == (i < 32 ? 496 : i < 64 ? 284 : 0)
// code: untuned, width 64
kernel void k(global int *out, global const int *in, int n) {
    int sum = 0;
    for (int i = get_global_id(0); i < n; i += (int)get_global_size(0)) sum += in[i];
    for (int d = 16; d > 0; d /= 2) sum += sub_group_shuffle_xor(sum, d);
    out[get_global_id(0)] = sum;
}
