// The array is too long to blend whole, but the row is one of three.
// run: global=128 local=64 n=20 expect=out[i] == (i % 2 ? 25 : i % 4 ? 45 : 65) * i + 2 * (i % 2) + 1
// code: avx512, lacks vpgather, lacks vpscatter
kernel void k(global int *out, global const int *in, int n) {
    int a[4][20], i = get_global_id(0), row = in[i] & 1 ? 1 : in[i] & 2 ? 2 : 3;
    for (int at = 0; at < 4 * in[n]; at++) a[at / 20][at % 20] = at * i;
    a[row][5] += 1;
    a[in[i] & 1][5] += 2;
    out[i] = a[row][5];
}
