// run: global=64 local=64 expect=out[i] == (i == 1 ? 1 : -1)
kernel void k(global int *out, global const int *in, int n) {
    int ticket;
    if (get_sub_group_local_id() == 0) ticket = atomic_inc(out + 1);
    if (sub_group_broadcast(ticket, 0) > 0) out[2] = 0;
}
