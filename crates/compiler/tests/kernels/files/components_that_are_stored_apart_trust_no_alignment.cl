// The buffers are not aligned as their casts claim.
// run: global=64 local=64 words=17 n=5 expect=out[i] == (i == 0 ? -1 : i <= 8 ? i : i - 8 + n)
kernel void k(global int *out, global const int *in, int n) {
    local volatile int lock;
    if (get_local_id(0) == 0) lock = 0, *(global int8 *)(out + 1) = (int8)(1, 2, 3, 4, 5, 6, 7, 8);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == lock) *(global int8 *)(out + 9) = *(global const int8 *)(in + 1) + n;
}
