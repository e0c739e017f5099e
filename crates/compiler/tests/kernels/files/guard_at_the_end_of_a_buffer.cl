// Inactive lanes must not touch the page after either buffer.
// run: global=128 local=64 n=101 words=101 expect=out[i] == 4096 - n + i
// code: no gather, no scatter
kernel void k(global int *out, global const int *in, int n) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n) out[i] = in[4096 - n + i];
}
