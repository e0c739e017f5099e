// The first lane is inactive, and its index is 2^32 - 1.
// run: global=64 local=32 expect=out[i] == (i ? i - 1 + (i + 250) % 256 : 0)
// code: no gather
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = i ? in[i - 1u] + in[(uchar)(i + 250)] : 0;
}
