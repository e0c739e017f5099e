// run: global=128 local=64 n=5 expect=out[i] == (l < 5 ? i + 1 + max(4 - l, 0) * (l % 2 + 1) : i)
// run: global=26 local=13 n=5 expect=out[i] == (l < 5 ? i + 1 + max(4 - l, 0) * (l % 2 + 1) : i)
kernel void k(global int *out, global const int *in, int n) {
    local int steps[2];
    int i = get_global_id(0), l = get_local_id(0), mine = in[i];
    if (l < 2) steps[l] = l + 1;
    for (int turn = 0; turn < n; turn++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l <= turn) {
            if (l < turn) mine += steps[l % 2];
            else mine += in[1];
        }
    }
    out[i] = mine;
}
