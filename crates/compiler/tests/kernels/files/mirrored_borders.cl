// run: global=64 local=32 n=60 expect=out[i] == min(abs(x - 3), 2 * n - abs(x - 3)) + max(x - 5, 5 - x)
// run: global=39 local=13 n=20 expect=out[i] == min(abs(x - 3), 2 * n - abs(x - 3)) + max(x - 5, 5 - x)
// code: cold, no gather
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), inside = abs(x - 3);
    out[x] = in[min(inside, 2 * n - inside)] + in[max(x - 5, 5 - x)];
}
