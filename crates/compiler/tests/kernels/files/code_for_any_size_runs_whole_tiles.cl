// A sum that waits on itself gets four vectors in flight, down rows, and an id that is spelt out needs no test.
// run: global=32x16 local=16x8 n=5 expect=out[i] == 5 * i + 10
// run: global=42x14 local=21x7 n=5 expect=out[i] == 5 * i + 10
// code: any-size, width 32, no gather
kernel void k(global int *out, global const int *in, int n) {
    uint x = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int i = get_global_id(1) * get_global_size(0) + x;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += in[i + k];
    out[i] = sum;
}
