// The words between are signalling NaNs, which any addition would change.
// run: global=64 local=32 n=1 words=66 expect=i % 65 == 0 || out[i] == (i % 3 ? ((union { float f; int i; }){i + 0.5f}).i : 0x7f800001)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0) + n;
    out[i] = in[i] % 3 ? as_int(0.5f) : 0x7f800001;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (in[i] % 3) __atomic_fetch_add((global float *)out + i, (float)i, __ATOMIC_RELAXED);
}
