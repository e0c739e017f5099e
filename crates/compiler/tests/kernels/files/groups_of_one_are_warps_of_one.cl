// run: global=40 local=1 expect=out[i] == 1 + i
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = sub_group_ballot(1).x + sub_group_shuffle(in[i], 0);
}
