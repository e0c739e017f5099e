// run: global=64 local=32 words=2016 expect=out[i] == i + 7
// code: untuned, width 1
// code: any-size, width 1
// code: a scatter
kernel void k(global int *out, global const int *in, int n) {
    int row = get_global_id(0), start = in[row * (row - 1) / 2], end = in[row * (row + 1) / 2];
    for (int at = start; at < end; at++) out[at] = in[at + 7];
}
