// run: global=64 local=32 words=256 n=5 expect=out[i] == (i < 192 ? i + n : 3 * (i - 192) + 1 + n)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    int3 sum = vload3(i, in) + n;
    vstore3(sum, i, out);
    out[192 + i] = sum.y;
}
