// An index of a byte may reach 255, but the buffer ends after eight elements.
// run: global=128 local=64 expect=out[i] == 4088 + i % 8
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = (in + 4088)[(uchar)in[i % 8]];
}
