// run: global=64 local=64 n=9 expect=out[i] == (81 * i + 36) % 4096
// code: untuned, width 32
kernel void k(global int *out, global const int *in, int n) {
    int row = get_global_id(0), state = 0;
    for (int j = 0; j < n; j++) state = in[(state + in[row * n + j]) & 4095];
    out[row] = state;
}
