// run: global=64 local=32 expect=out[i] == 1000
// code: has vfmadd, no gather
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    float x = i % 7 ? in[i] * 0.37f : in[i] * 1e20f, s = sin(x), c = cos(x);
    out[i] = rint(1000 * (s * s + c * c));
}
