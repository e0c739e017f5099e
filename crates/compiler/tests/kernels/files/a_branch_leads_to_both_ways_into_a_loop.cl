// Even items start at `twice`, and odd ones at `more`. A sum that is odd is doubled, and each round adds three.
// run: global=64 local=32 n=3 expect=out[i] == (i % 2 ? 2 * (i + 6) + 3 : 2 * (2 * (2 * i + 3) + 3) + 3)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = in[i], round = 0;
    if (i % 2) goto more;
twice:
    sum *= in[2];
more:
    sum += in[3];
    if (++round < n) {
        if (in[sum] % 2) goto twice;
        goto more;
    }
    out[i] = sum;
}
