// run: global=64 local=32 expect=out[i] == (i - 30) * (i - 30) * (i - 30) * (i - 29) + i * i * i + (i % 8 ? 0 : 1 << 21)
// code: lacks vdiv
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0), base = in[i] - 30;
    out[i] = pown((float)base, 3) + pow(base, 4.0) + pow(in[i] * in[i], 1.5f) + pow(in[i] % 8 ? 0 : 8.0f, 7);
}
