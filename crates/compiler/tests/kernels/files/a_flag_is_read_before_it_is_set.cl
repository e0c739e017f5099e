// run: global=128 local=64 words=300 expect=out[i] == (i == 299 ? 7 : i < 250 && i % 5 == 0 ? 1 : -1)
// code: has cmov, has vpcmpeqd
kernel void k(global int *out, global const int *in) {
    int key = in[get_global_id(0)] * 7 % 50;
    out[5 * key] = 1;
    if (key == 9) out[299] = 7;
}
