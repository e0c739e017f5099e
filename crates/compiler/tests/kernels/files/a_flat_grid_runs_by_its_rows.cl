// run: global=1024 local=64 n=40 expect=out[i] == (i < n * 25 ? 3 * (i / n + 1) * (i % n) + 120 * (i / n) + 200 : -1)
// run: global=700 local=100 n=27 expect=out[i] == (i < n * 25 ? 3 * (i / n + 1) * (i % n) + 120 * (i / n) + 200 : -1)
// run: global=96 local=32 n=3 expect=out[i] == (i < n * 25 ? 3 * (i / n + 1) * (i % n) + 120 * (i / n) + 200 : -1)
// code: rows, no gather, lacks vpmuludq
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), row = i / n, column = i - row * n, sum = 0;
    if (i >= n * 25) return;
    for (int t = 0; t < 3; t++) sum += in[row + t] * in[column + 40 * t];
    out[i] = sum;
}
