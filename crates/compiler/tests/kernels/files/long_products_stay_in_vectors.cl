// run: global=64 local=32 n=-3 expect=out[i] == (int)(i ? 0x9e3779b9u * (2 * i - 1ul) >> 1 : 0) + 3 * i
// code: has vpmuludq, lacks mulx
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    ulong odd = i ? 2 * in[i] - 1 : 0;
    out[i] = mul_hi(odd << 31, 0x9e3779b900000000ul) - mul_hi((long)n << 32, (long)in[i] << 32);
}
