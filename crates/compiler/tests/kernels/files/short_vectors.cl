// run: global=64 local=32 words=256 expect=out[i] == (i ^ 3) + (i / 4 & 255)
// code: no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    ((global int4 *)out)[i] = ((global const int4 *)in)[i].wzyx + ((global const uchar4 *)in)[i].x;
}
