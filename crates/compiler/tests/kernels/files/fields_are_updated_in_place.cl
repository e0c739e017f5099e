// run: global=64 local=32 n=3 words=256 expect=out[i] == (i % 4 + 1) * (i / 4) - n
// code: has unpck, lacks vpinsrd, lacks vpextrd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), own = in[i];
    for (int field = 0; field < 4; field++) out[4 * i + field] = out[4 * i + field] * n + (field + 1) * own;
}
