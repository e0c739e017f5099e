// Every conversion rounds once, to nearest even, with no scalar instruction.
// run: global=64 local=32 expect=out[i] == ((long)(double)(-0x7123456789abcdefL + 512 * i) >> 10 & 0xffff) + ((unsigned long)(double)(0xf123456789abcdefUL + 1024 * i) >> 11 & 0xffff)
// code: lacks vcvtsi2sd
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global int *out, global const int *in) {
    long i = in[get_global_id(0)];
    double negative = -0x7123456789abcdefL + 512 * i, large = 0xf123456789abcdefUL + 1024 * i;
    out[get_global_id(0)] = ((long)negative >> 10 & 0xffff) + ((ulong)large >> 11 & 0xffff);
}
