// run: global=84x8 local=4x4 n=84 expect=out[i] == 1000 * (x / 4) + 100 * l + y % 4 + i
// run: global=70x6 local=10x3 n=70 expect=out[i] == 1000 * (x / 10) + 100 * l + y % 3 + i
// run: global=9x8 local=1x4 n=9 expect=out[i] == 1000 * x + y % 4 + i
// code: joined-groups, width 32, no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(1) * n + get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[i] = 1000 * get_group_id(0) + 100 * get_local_id(0) + get_local_id(1) + in[i];
}
