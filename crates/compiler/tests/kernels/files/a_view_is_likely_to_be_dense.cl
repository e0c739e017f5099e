// run: global=128x4 local=64x1 n=1 expect=out[i] == x + y * 3
// run: global=128x4 local=64x1 n=5 expect=out[i] == x * 5 + y * 7
// run: global=128x4 local=64x1 n=0 expect=out[i] == y * 2
// code: untuned, has vpcmpeqd
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * 128 + x] = in[y * (n + 2) + x * n];
}
