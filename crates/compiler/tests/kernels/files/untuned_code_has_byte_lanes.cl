// run: global=1024 local=64 n=1001 words=256 expect=out[i] == (4 * i < n ? (i & 255 ^ 5) + (i < 250 ? 0x05050500 : ~255) : -1)
// run: global=1008 local=48 n=1008 words=252 expect=out[i] == (i ^ 5) + 0x05050500
// code: untuned, width 64
kernel void k(global uchar *out, global const uchar *in, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] ^ 5;
}
