// run: global=128 local=64 words=32 n=240 expect=out[i] == (int)(min(i + n, 255) + 0xf0f0f000)
// code: byte-lanes, width 32, 1 vpaddusb
kernel void k(global uchar *out, global const uchar *in, int n) {
    out[get_global_id(0)] = add_sat(in[get_global_id(0)], (uchar)n);
}
