// run: global=256 local=64 n=2048 expect=out[i] == 0
// code: avx512, has vrsqrt14ps, has vrsqrt14pd
// code: lacks vrsqrt
kernel void k(global int *out, global const int *in, int n) {
    uint i = in[get_global_id(0)], wrong = 0;
    for (uint turn = 0; turn < n; turn++) {
        // Any exponent, with zeros, infinities and subnormal numbers.
        float x = as_float(i << 24 ^ turn % 2 << 23 | turn / 2 * 8191), exact = 1 / sqrt((double)x), found = rsqrt(x);
        wrong |= x >= 0 ? abs(as_int(found) - as_int(exact)) > 1 : !isnan(found);
        wrong |= x >= 0 && (float)rsqrt((double)x) != exact;
        // A constant, and the components of a vector, get the same bits.
        float3 three = rsqrt((float3)(x, 3.3f, in[33] / 10.0f));
        wrong |= x >= 0 && three.x != found || three.y != three.z || native_rsqrt((float16)4).sf != 0.5f;
    }
    out[i] = wrong;
}
