// run: global=64 local=64 expect=out[i] == 1
// code: in-order, interleaved vdivps
float share(float x) { return exp(-x * x) / (1 + fabs(x)); }
kernel void k(global int *out, global const int *in) {
    float x = in[get_global_id(0)] + 1, y = log(x) / x;
    out[get_global_id(0)] = share(y) + exp(-x) * share(y - 1) > 0.3f;
}
