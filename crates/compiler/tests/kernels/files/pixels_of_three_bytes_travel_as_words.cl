// The pixels end with the buffers.
// run: global=64 local=32 words=48 n=9 expect=({ int all = 1; for (int at = 4 * i; at < 4 * i + 4; at++) { int from = 16384 - 192 + at - at % 3 + (at + 1) % 3; all &= ((const unsigned char *)out)[at] == (unsigned char)((from / 4 >> from % 4 * 8) + n); } all; })
// code: cold, lacks vpunpcklbw
kernel void k(global uchar *out, global const uchar *in, int n) {
    int i = get_global_id(0);
    vstore3(vload3(i, in + 16384 - 192).yzx + (uchar)n, i, out);
}
