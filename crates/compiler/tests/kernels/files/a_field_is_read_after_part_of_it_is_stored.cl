// run: global=64 local=32 words=256 expect=out[i] == (i % 4 == 0 ? -2 : i % 4 == 1 ? -256 + i / 4 + 1 : -1 + i % 4)
kernel void k(global int *out, global const int *in, int n) {
    typedef uchar __attribute__((may_alias)) byte;
    int i = get_global_id(0), own = in[i];
    global int *fields = out + 4 * i;
    fields[0] -= 1;
    ((global byte *)fields)[4] = own;
    fields[1] += 1, fields[2] += 2, fields[3] += 3;
}
