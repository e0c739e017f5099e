// run: global=128 local=64 expect=out[i] == (i * 37 % 128 % 2 ? i - 1 : -1)
// code: avx512, has vpscatterdd, lacks vpscatterqd
kernel void k(global int *out, global const int *in) {
    int at = in[get_global_id(0)] * 45 % 128, old = out[at];
    if (old < at && at % 2) out[at] = old + at;
}
