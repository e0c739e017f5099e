// run: global=32 local=32 words=2048 expect=out[i] == (i % 64 + 1) * (i / 64 * 64) + i % 64 * (i % 64 + 1) / 2
// code: joined, has unpck, lacks vpinsrd, lacks vpextrd
kernel void k(global int *restrict out, global const int *restrict in, int n) {
    int row = get_global_id(0) * 64, sum = 0;
    for (int x = 0; x < 64; x++) out[row + x] = sum += in[row + x];
}
