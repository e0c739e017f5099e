// run: global=128 local=64 n=37 expect=out[i] == (i - 40) / n * 100 + (i - 40) % n + 1000 + (i % n < 3)
// run: global=128 local=64 n=-37 expect=out[i] == (i - 40) / n * 100 + (i - 40) % n + 1000 + (i % (unsigned long)n < 3)
// run: global=128 local=64 n=8 expect=out[i] == (i - 40) / n * 100 + (i - 40) % n + 1000 + (i % n < 3)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0) - 40;
    out[i + 40] = in[i / n * 100 + i % n + 1000] + (get_global_id(0) % n < 3);
}
