// run: global=64 local=32 n=30 expect=out[i] == i + n * (n - 1) / 2
kernel void k(global int *out, global const int *in, int n) {
    int row[64], i = get_global_id(0);
    row[0] = in[i];
    for (int j = 1; j < n; j++) row[j] = row[j - 1] + in[j];
    out[i] = row[in[n - 1]];
}
