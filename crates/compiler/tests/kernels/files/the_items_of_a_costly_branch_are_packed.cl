// Every fifth item sums a run, and all end alike. In the last runs none does, or all do.
// run: global=64x12 local=32x4 n=5 expect=out[i] == (i >= 700 ? -1 : (i % n ? 0 : 40 * i + 780 + l) + y)
// run: global=300 local=100 n=5 expect=out[i] == (i % n ? 0 : 40 * i + 780 + l)
// run: global=256 local=64 n=1000 expect=out[i] == (i % n ? 0 : 40 * i + 780 + l)
// run: global=256 local=128 n=1 expect=out[i] == 40 * i + 780 + l
// code: compacted, regions 2, a scatter
kernel void k(global int *out, global const int *in, int n) {
    int y = get_global_id(1), i = y * get_global_size(0) + get_global_id(0), sum = 0;
    if (i >= 700) return;
    int own = in[i], count = in[40];
    if (own % n == 0) {
        for (int step = 0; step < count; step++) sum += in[own + step] ^ in[step] ^ step;
        sum += get_local_id(0);
    }
    out[i] = sum + y;
}
