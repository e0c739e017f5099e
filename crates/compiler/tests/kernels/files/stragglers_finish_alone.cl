// run: global=100 local=50 n=60 expect=out[i] == (i % 13 ? i % 3 * (i % 3 - 1) / 2 * 7 : i < n ? i * (i - 1) / 2 * 7 : -n)
// run: global=32x4 local=16x2 n=200 expect=out[i] == (i % 13 ? i % 3 * (i % 3 - 1) / 2 * 7 : i * (i - 1) / 2 * 7)
// code: has popcnt
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_linear_id(), own = in[i], turns = own % 13 ? own % 3 : own, sum = 0;
    for (int j = 0; j < turns; j++) {
        if (j + 1 == n) {
            out[i] = -n;
            return;
        }
        sum += in[own + 7 * j] - i;
    }
    out[i] = sum;
}
