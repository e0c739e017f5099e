// run: global=256 local=64 n=7 words=2048 expect=out[i] == (i < 1792 && i % 7 < 4 ? i / 7 * 11 % 256 * 7 + 3 - i % 7 : -1)
// code: lacks vpinsrd, lacks vpextrd, has vunpck
// code: untuned, lacks vpinsrd, lacks vpextrd
kernel void k(global uint *out, global const uint *in, uint n) {
    uint id = get_global_id(0), from = in[id] * 11 % 256 * n, to = in[id] * n;
    uint a = in[from + 3], b = in[from + 2], c = in[from + 1], d = in[from];
    out[to] = a, out[to + 1] = b, out[to + 2] = c, out[to + 3] = d;
}
