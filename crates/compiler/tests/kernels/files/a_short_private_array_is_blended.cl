// run: global=100 local=50 n=12 expect=out[i] == (i % 3 ? 2 + i : 2) + (i % 6 == 5 ? 0 : 2 * 100)
// code: lacks vpgather, lacks vpextr
// code: avx512, lacks vpgather, lacks vpscatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), own = in[i], counts[6] = {0};
    for (int turn = 0; turn < n; turn++) counts[(uint)(own + turn) % 6]++;
    if (own % 3) counts[own % 6] += own;
    out[i] = counts[own % 6] + (own % 6 == 5 ? 0 : 100 * counts[own % 6 + 1]);
}
