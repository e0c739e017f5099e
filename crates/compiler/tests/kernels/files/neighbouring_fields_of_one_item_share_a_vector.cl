// run: global=32 local=16 words=640 expect=out[i] == (i % 20 < 8 ? 3 * i : -1)
// code: one-by-one, has ymm, lacks vpextrd
kernel void k(global int *out, global const int *in, int n) {
    int first = 20 * get_global_id(0);
    for (int field = 0; field < 8; field++) out[first + field] = 3 * in[first + field];
}
