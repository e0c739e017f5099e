// run: global=64 local=32 n=12 expect=out[i] == n * (i ^ 1) + n * (n - 1) / 2 + 7 * i + 21 + 2 * (i | 31)
// run: global=64 local=32 n=5 expect=out[i] == n * (i ^ 1) + n * (n - 1) / 2 + 7 * i + 21 + 2 * (i | 31)
// code: no gather, no scatter
kernel void k(global int *out, global const int *in, int n, local int *rows) {
    int i = get_global_id(0), l = get_local_id(0), sum = 0;
    local int *others = rows + 32 * n, *plain = others + 32 * 7;
    for (int column = 0; column < n; column++) rows[l * n + column] = in[(i ^ 1) + column];
    for (int column = 0; column < 7; column++) others[l * 7 + column] = in[i + column];
    plain[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = 0; column < n; column++) sum += rows[l * n + column];
    for (int column = 0; column < 7; column++) sum += others[l * 7 + column];
    out[i] = sum + 2 * plain[31];
}
