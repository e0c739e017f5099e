// run: global=192 local=64 n=150 expect=out[i] == (x == 70 ? -1 : (max(x - 3, 0) % 4 ? 0 : max(x - 3, 0) / 4) + (min(x + 20, n) % 4 ? 0 : min(x + 20, n) / 4) + (x * 2 % n % 4 ? 0 : x * 2 % n / 4))
// run: global=192 local=64 n=8 expect=out[i] == (x == 70 ? -1 : (max(x - 3, 0) % 4 ? 0 : max(x - 3, 0) / 4) + 2 + (x * 2 % n % 4 ? 0 : x * 2 % n / 4))
// code: byte-lanes, lacks vpinsrb
kernel void k(global int *out, global const uchar *in, int n) {
    int x = get_global_id(0);
    if (x != 70) out[x] = in[max(x - 3, 0)] + in[min(x + 20, n)] + in[x * 2 % n];
}
