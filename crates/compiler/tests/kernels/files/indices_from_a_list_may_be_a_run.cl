// The list counts up, and is then read at every other place, so that no vector is a run.
// run: global=192 local=64 n=5 expect=out[i] == i + n + 1000 * 2 * i
// code: expecting-runs, has vpcmpeqd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[in[i]] = in[in[i] + n] + 1000 * in[in[2 * i]];
}
