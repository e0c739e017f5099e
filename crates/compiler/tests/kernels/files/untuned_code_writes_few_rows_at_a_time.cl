// run: global=64 local=64 n=60 words=3840 expect=out[i] == (i % n + 1) * (i / n * n) + (i % n) * (i % n + 1) / 2
// run: global=26 local=13 n=3 words=78 expect=out[i] == (i % n + 1) * (i / n * n) + (i % n) * (i % n + 1) / 2
// code: untuned, width 8, has unpck
// code: any-size, width 8, has unpck
kernel void k(global int *restrict out, global const int *restrict in, int n) {
    int row = get_global_id(0), sum = 0;
    for (int j = 0; j < n; j++) out[row * n + j] = sum += in[row * n + j];
}
