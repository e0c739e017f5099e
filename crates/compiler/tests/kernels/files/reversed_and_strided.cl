// run: global=96 local=32 expect=out[i] == 4095 - i + 2 * i + 1 + i / 2 + (i ^ 3)
// code: no gather, lacks vpgather
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = in[4095 - i] + in[2 * i + 1] + in[i / 2] + in[i ^ 3];
}
