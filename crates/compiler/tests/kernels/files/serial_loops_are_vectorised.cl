// run: global=64 local=64 n=1001 expect=out[i] == (i ? -1 : n * (n - 1) / 2)
// code: has vpaddd
kernel void k(global int *out, global const int *in, int n) {
    if (get_global_id(0) != 0) return;
    int sum = 0;
    for (int j = 0; j < n; j++) sum += in[j];
    *out = sum;
}
