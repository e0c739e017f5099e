// run: global=1024 local=128 words=256 expect=out[i] == (i % 4 ? 0 : i / 4)
// code: vbmi-bytes, width 64, has vperm
kernel void k(global uchar *out, global const uchar *in) {
    out[get_global_id(0)] = in[in[get_global_id(0)]];
}
