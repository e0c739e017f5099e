// run: global=45 local=45 expect=out[i] == (i % 3 ? -1 : i < 32 ? 0x41041041 : 0x410)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (i % 3 == 0) out[i] = sub_group_ballot(i % 2 == 0).x;
}
