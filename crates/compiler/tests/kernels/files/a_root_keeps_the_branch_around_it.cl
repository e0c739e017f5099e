// run: global=64 local=32 n=60 expect=out[i] == (i > n ? i > 63 ? 2 : 1 : -7)
// code: has vtestps
kernel void k(global int *out, global const int *in, int n) {
    float gap = in[get_global_id(0)] - n;
    out[get_global_id(0)] = gap > 0 ? sqrt(gap) : -7;
}
