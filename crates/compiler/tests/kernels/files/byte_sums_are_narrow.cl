// run: global=64 local=32 n=0 expect=out[i] == ({ int s = 0; for (int j = i; j < i + 9; j++) s += 70 * abs((j % 4 ? 0 : j / 4) - 250); s; })
// code: byte-lanes, has vpaddw
// Three of these terms fit 16 bits, and four do not.
kernel void k(global int *out, global const uchar *in, int n) {
    int i = get_global_id(0), sum = n;
    for (int j = 0; j < 9; j++) sum += 70 * abs(in[i + j] - 250);
    out[i] = sum;
}
