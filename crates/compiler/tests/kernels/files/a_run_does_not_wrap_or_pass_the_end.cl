// run: global=64 local=64 n=-20 expect=out[i] == ((i - 20 & 4095) / 4 >> i % 4 * 8 & 255) + (i < 21 ? 4075 + i : 0)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    uint at = i, last = i + 4075;
    // The loop hides the patterns, and never turns.
    while (in[i] < 0 && at % 7) at++, last++;
    out[i] = ((global const uchar *)in)[at + n] + (last < 4096 ? in[last] : 0);
}
