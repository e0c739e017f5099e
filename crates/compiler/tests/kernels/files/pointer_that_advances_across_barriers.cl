// run: global=32 local=32 n=5 expect=out[i] == 5 * i + 320
// code: cold, no gather
kernel void k(global int *out, global const int *in, int n) {
    global const int *p = in + get_local_id(0);
    int sum = 0;
    for (int t = 0; t < n; t++, p += 32) {
        sum += *p;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_local_id(0)] = sum;
}
