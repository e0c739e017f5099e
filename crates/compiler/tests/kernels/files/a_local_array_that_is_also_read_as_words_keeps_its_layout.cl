// run: global=64 local=64 n=9 expect=out[i] == (i + n) / 4 + (i + n) % 4 * 100 + i + 300
kernel void k(global int *out, global const int *in, int n) {
    local int4 vectors[64];
    int l = get_local_id(0);
    vectors[l] = in[l] + (int4)(0, 100, 200, 300);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = ((local int *)vectors)[l + n] + vectors[l].w;
}
