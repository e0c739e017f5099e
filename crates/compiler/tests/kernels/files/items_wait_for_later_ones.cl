// run: global=200 local=100 n=1 expect=out[i] == 100 - l
// run: global=128 local=128 n=32 expect=out[i] == 4 - l / 32
// code: width 1
kernel void k(global int *out, global const int *in, int n) {
    local volatile int count[128];
    int l = get_local_id(0), below = 0;
    count[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l + n < get_local_size(0))
        while (!(below = count[l + n])) {}
    count[l] = out[get_global_id(0)] = below + 1;
}
