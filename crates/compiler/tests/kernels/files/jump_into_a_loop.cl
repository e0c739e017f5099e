// run: global=40 local=40 expect=out[i] == 11 * (i % 4 + 1) - 10 * (i & 1)
kernel void k(global int *out, global const int *in, int n) {
    int l = get_local_id(0), i = 0, a = 0;
    if (l & 1) goto middle;
    top: a += 10;
    middle: a++;
    if (++i <= l % 4) goto top;
    out[l] = a;
}
