// run: global=192 local=64 n=24 expect=out[i] == n * n * (i / n + i % n) + n * (n - 1)
// code: untuned, width 8
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), y = i / n, x = i % n, sum = 0;
    for (int turn = 0; turn < n; turn++) sum += in[y * n + turn] + in[x * n + turn];
    out[i] = sum;
}
