// run: global=24 local=12 expect=out[i] == 1000 + i + 10 * (i % 5)
// code: a scalar call
global int start = 1000;
int walk(int steps) { return steps ? walk(steps - 1) + 10 : start + get_global_id(0); }
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = walk(i % 5);
}
