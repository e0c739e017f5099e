// Pascal's triangle, from a first element of `i`. The pointers differ from turn to turn, but not from item to item.
// run: global=128 local=64 n=6 expect=out[i] == 20 * i
// run: global=40 local=20 n=5 expect=out[i] == 10 * i
// code: untuned, no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    int a[50], b[50], *above = a, *row = b;
    above[0] = in[get_global_id(0)];
    for (int length = 1; length <= n; length++) {
        int *to = row, left = 0;
        for (int *from = above; from < above + length; from++) *to++ = left + *from, left = *from;
        *to = left;
        to = above, above = row, row = to;
    }
    out[get_global_id(0)] = above[n / 2];
}
