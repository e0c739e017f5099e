// run: global=70 local=1 n=9 expect=({ unsigned sum = 0; for (int lane = 0; lane < 8; lane++) { unsigned v = i + lane; for (int k = 0; k < n; k++) v = (v ^ v >> 3) * 9 + k; sum += v; } out[i] == sum; })
// code: cold, width 1
// code: width 32, no gather
kernel void k(global uint *out, global const uint *in, int n) {
    uint8 v = in[get_global_id(0)] + vload8(0, in);
    for (int k = 0; k < n; k++) v = (v ^ v >> 3) * 9 + k;
    out[get_global_id(0)] = v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7;
}
