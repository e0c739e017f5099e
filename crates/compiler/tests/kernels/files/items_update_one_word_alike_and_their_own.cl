// run: global=128 local=128 n=5 words=136 expect=out[i] == (i < 8 ? (i < n ? i : -1) : n - 1)
// run: global=13 local=13 n=3 words=21 expect=out[i] == (i < 8 ? (i < n ? i : -1) : n - 1)
kernel void k(global int *out, global const int *in, int n) {
    bool is_done = false;
    for (int at = 0; at < n; at++) {
        out[8 + get_local_id(0)] = at;
        if (!is_done) {
            is_done = out[at] == in[at];
            out[at] = in[at];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
