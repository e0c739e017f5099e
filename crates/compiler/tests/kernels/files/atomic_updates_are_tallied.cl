// Bins lie on both sides of the table's end.
// run: global=640 local=64 n=1 words=5000 expect=out[i] == (i < 10 ? 64 * i : 0) - 1
// run: global=640 local=64 n=500 words=5000 expect=out[i] == (i % 500 ? 0 : 64 * (i / 500)) - 1
// code: has 4096
kernel void k(global int *out, global const int *in, int n) {
    int bin = in[get_global_id(0)] % 10;
    atomic_add(out + bin * n, 3 * bin);
    atomic_sub(out + bin * n, in[2 * bin]);
}
