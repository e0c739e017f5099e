// run: global=1216 local=64 expect=out[i] == (i < 451 ? 0 : i < 474 ? 1 << (i - 451) : i < 728 ? (i - 473) << 23 : 255 << 23)
// code: avx512, has vscalefps, has vscalefpd, lacks vrndscale, lacks vcvttps2dq
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0), power = in[i] - 600;
    float narrow = exp2((float)power), wide = exp2((double)power);
    out[i] = narrow == wide && exp2(8.0 * power) == ldexp(1.0, 8 * power) ? as_int(narrow) : -2;
}
