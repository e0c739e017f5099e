// run: global=64 local=32 n=-3 expect=out[i] == 257 * (i == 0 ? 3 : i % 4 == 3 ? i / 4 : 0)
kernel void k(global int *out, global const uchar *in, int n) {
    uint i = get_global_id(0), at = i + n;
    out[i] = in[at] + 256 * (in + 0x80000000ul)[(int)(at ^ 0x80000000u)];
}
