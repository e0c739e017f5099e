// run: global=256 local=64 n=65536 expect=out[i] == 0
// code: avx512, has vrsqrt14ps
kernel void k(global int *out, global const int *in, int n) {
    uint i = in[get_global_id(0)], wrong = 0;
    for (uint turn = 0; turn < n; turn++) {
        // Every mantissa with both kinds of exponent; and then any exponent, with zeros, infinities and subnormal numbers.
        float x = as_float(0x3f000000 + 256 * turn + i), y = as_float(i << 24 ^ turn % 512 << 23 | turn / 512 * 66047);
        wrong |= as_uint(sqrt(x)) ^ as_uint((float)sqrt((double)x));
        wrong |= y >= 0 ? as_uint(sqrt(y)) ^ as_uint((float)sqrt((double)y)) : !isnan(sqrt(y));
    }
    out[i] = wrong;
}
