// run: global=96x6 local=32x2 n=99 expect=out[i] == 100 * (y * n + x + 3) + 4950 * 7
// run: global=96x6 local=32x2 n=90 expect=out[i] == (x < n ? 100 * (y * n + x + 3) + 4950 * 7 : -1)
// code: lacks gather, lacks vpinsrd, lacks vpmaskmov
kernel void k(global int *out, global const int *in, int n) {
    uint x = get_global_id(0), y = get_global_id(1), sum = 0;
    if (x >= n) return;
#pragma nounroll
    for (uint turn = 0; turn < 100; turn++) sum += in[y * n + x + 7 * turn + 3];
    out[y * 96 + x] = sum;
}
