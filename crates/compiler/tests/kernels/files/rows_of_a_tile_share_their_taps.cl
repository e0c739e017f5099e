// run: global=8x32 local=8x16 n=11 expect=out[i] == 6 * (y * n + x) + 8 * n + 1
// run: global=48x12 local=16x4 n=50 expect=out[i] == 6 * (y * n + x) + 8 * n + 1
// code: 6 vcvtdq2ps
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 1;
    for (int down = 0; down < 3; down++) sum += (down + 1.0f) * in[(y + down) * n + x];
    out[y * get_global_size(0) + x] = as_int(sum + 0x1p23f) & 0xffffff;
}
