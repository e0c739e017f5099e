// The side that an item does not take would be outside the buffer.
// run: global=128 local=64 n=100 words=128 expect=out[i] == (i < 28 ? 3 * (i + n) : i < 128 ? i - 28 : -1)
// code: no scatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (in[i] >= n) out[i - n] = 3 * i;
    else out[i + 128 - n] = i;
}
