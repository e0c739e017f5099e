// The first call's sums miss the table often enough for the second to have a longer one.
// run: global=6400 local=64 n=80 words=6400 expect=out[i] == (i % 80 ? 0 : 80) - 1
kernel void k(global int *out, global const int *in, int n) { atomic_inc(out + in[get_global_id(0) / 2] % 80 * n); }
