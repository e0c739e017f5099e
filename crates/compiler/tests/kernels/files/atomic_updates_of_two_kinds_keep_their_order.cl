// run: global=128 local=64 expect=out[i] == max(i - 1, 50) + 1
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0);
    atomic_add(out + i, i);
    atomic_max(out + i, 50);
    atomic_inc(out + i);
}
