// run: global=64 local=32 n=1 expect=out[i] == (i % 8 < 4 ? i ^ 2 : i)
// run: global=64 local=32 n=9 expect=out[i] == i
kernel void k(global int *out, global const int *in, int n) {
    local int keys[32];
    int l = get_local_id(0);
    keys[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((l ^ 2) > l) {
        int a = keys[l], b = keys[l ^ 2];
        if (a + n < b & a % 8 < 4) keys[l] = b, keys[l ^ 2] = a;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[l];
}
