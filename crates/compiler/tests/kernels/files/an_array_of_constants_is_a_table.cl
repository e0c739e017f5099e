// run: global=64 local=32 n=5 expect=out[i] == (i % 3 + 1) * 123456 + (i % 2 ? n : 7)
// code: lacks 123456
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), fixed[3], changing[2];
    fixed[0] = 123456, fixed[1] = 2 * 123456, fixed[2] = 3 * 123456;
    changing[0] = 7, changing[1] = 8;
    if (n < 100) changing[1] = 5;
    out[i] = fixed[in[i] % 3] + changing[in[i] % 2];
}
