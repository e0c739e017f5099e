// run: global=32 local=16 n=100 words=3200 expect=out[i] == (i % n + 1) * (i / n * n) + (i % n) * (i % n + 1) / 2
// run: global=26 local=13 n=3 words=78 expect=out[i] == (i % n + 1) * (i / n * n) + (i % n) * (i % n + 1) / 2
// code: joined, has unpck, lacks vpmaskmov
kernel void k(global int *out, global const int *in, int n) {
    int row = get_global_id(0), sum = 0;
    for (int j = row * n; j < (row + 1) * n; j++) out[j] = sum += in[j];
}
