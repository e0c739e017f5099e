// Of 64 lanes, the first that is active is past the 32nd. The rest must read where it does, since the base is not mapped.
// run: global=256 local=128 n=100 expect=out[i] == (i % 64 >= 40 ? i * i % 4096 % 256 : -1)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), at = in[i] * in[i] % 4096 * 4 + in[n];
    if (in[i] % 64 >= 40) out[i] = ((global const uchar *)in - in[n])[at];
}
