// run: global=256 local=64 words=64 expect=out[i] == (i > 4 ? 2 * i + 1 ^ 3 : i < 1) + 0x01010100
// code: byte-lanes, lacks vpcmpgtd, lacks vpackssdw
kernel void k(global uchar *out, global const uchar *in, int n) {
    int i = get_global_id(0), sum = in[i] + in[i + 4];
    out[i] = sum > 9 ? sum ^ 3 : sum < 3;
}
