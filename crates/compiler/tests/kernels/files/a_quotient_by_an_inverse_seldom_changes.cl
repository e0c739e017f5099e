// run: global=1024 local=64 n=100 expect=out[i] == i / n * 128 + i % n
// run: global=64 local=64 n=3 expect=out[i] == i / n * 128 + i % n
// code: untuned, has vpcmpeqd
kernel void k(global int *out, global const int *in, uint n) {
    uint i = get_global_id(0), y = (ulong)i * (UINT_MAX / n + 1) >> 32;
    out[i] = in[y * 128 + i - y * n];
}
