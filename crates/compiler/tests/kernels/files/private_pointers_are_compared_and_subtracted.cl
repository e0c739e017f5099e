// Each item keeps the set bits of its number, and goes back through them to just before the array.
// run: global=128 local=64 n=7 expect=out[i] == 1000 * __builtin_popcount(i) + i
// code: untuned, has vblendvps, lacks vpinsrd
kernel void k(global int *out, global const int *in, int n) {
    int kept[8], *end = kept, i = get_global_id(0), sum = 0;
    for (int bit = 0; bit < n; bit++)
        if (in[i] >> bit & 1) *end++ = 1 << bit;
    for (int *at = end - 1; at >= kept; at--) sum += *at;
    out[i] = 1000 * (end - kept) + sum;
}
