// run: global=256 local=32 words=3 expect=out[i] == (i == 1 ? -248 : -1)
kernel void k(global int *out, global const int *in) {
    int value = in[get_global_id(0)];
    if (value % 8 == 0) atomic_min(out + 1, -value);
}
