// run: global=192 local=64 n=3 expect=out[i] == i % n + 100 * (i / n)
// code: has vpermd, lacks vpcmpgtq
kernel void k(global int *out, global const int *in, int n) {
    size_t i = get_global_id(0);
    out[i] = in[i % n] + 100 * (i / n);
}
