// run: global=64 local=32 expect=out[i] == (i - 30) * (i - 30) * (i - 30) * (i - 29)
// code: lacks vdiv
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0), base = in[i] - 30;
    out[i] = pown((float)base, 3) + pown((double)base, 4);
}
