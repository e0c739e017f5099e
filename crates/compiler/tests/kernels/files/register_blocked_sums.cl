// Sixteen sums of four vectors each would not fit in the registers, so they take the loop in batches.
// run: global=64 local=32 n=100 expect=out[i] == n * 6 * (4 * i + 6)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    float sums[4][4] = {{0}}, total = 0;
    for (int t = 0; t < n; t++)
        for (int a = 0; a < 4; a++)
            for (int b = 0; b < 4; b++) sums[a][b] += (float)(in[a + 16 * t] & 15) * in[i + b + t / 128];
    for (int a = 0; a < 16; a++) total += sums[a / 4][a % 4];
    out[i] = total;
}
