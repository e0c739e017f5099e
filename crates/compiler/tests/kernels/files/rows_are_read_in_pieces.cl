// run: global=32 local=16 n=101 expect=out[i] == n * n * i + n * (n - 1) / 2
// run: global=26 local=13 n=3 expect=out[i] == n * n * i + n * (n - 1) / 2
// code: joined, has unpck
// code: one-by-one, has vpaddd
kernel void k(global int *out, global const int *in, int n) {
    int row = get_global_id(0), sum = 0;
    for (int j = 0; j < n; j++) sum += in[row * n + j];
    out[row] = sum;
}
