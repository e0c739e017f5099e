// run: global=256 local=64 n=5 expect=out[i] == (i * i * n & 1023) * 4 + 3
// code: 8 vshufps
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    global const int *pair = in + (in[i] * i * n & 1023);
    out[i] = pair[0] + 3 * pair[1];
}
