// run: global=128 local=64 n=128 words=768 expect=out[i] == (y == 0 ? x : y == 1 ? (x % 3 ? 1 : -1) : y == 2 ? (x % 3 ? 2 : -1) : y == 3 ? x % 4 - 1 : y == 4 ? x + x % 4 - 1 : 5)
// code: sections, regions 5
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), own = in[i];
    out[i] = own;
    if (own % 3) out[n + i] = 1, out[2 * n + i] = 2;
    for (int turn = 0; turn < own % 4; turn++) out[3 * n + i] += in[turn] - turn + 1;
    out[4 * n + i] = out[i] + out[3 * n + i];
    out[5 * n + i] = 5;
}
