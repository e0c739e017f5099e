// run: global=128 local=128 n=5 words=8 expect=out[i] == (i < n ? i : -1)
// run: global=13 local=13 n=3 words=8 expect=out[i] == (i < n ? i : -1)
kernel void k(global int *out, global const int *in, int n) {
    bool is_done = false;
    for (int at = 0; at < n; at++) {
        if (!is_done) {
            is_done = out[at] == in[at];
            out[at] = in[at];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
