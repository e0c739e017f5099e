// run: global=32 local=32 n=0 words=33 expect=out[i] == (i < 32 ? -1 : 32 * 13 - 1)
#define LOCKED { while (atomic_cmpxchg(&lock, 0, 1)); ((volatile global int *)out)[32]++; \
    mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(&lock, 0); }
kernel void k(global int *out, global const int *in, int n) {
    local int lock;
    int l = get_local_id(0);
    if (l == 0) lock = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 0; turn < in[l] % 13; turn++) {
        LOCKED;
        if (in[l] < n) return;
    }
    int votes = sub_group_ballot(in[l] >= n).x;
    for (int turn = in[l] % 13; turn < 13; turn++) LOCKED;
    out[l] = votes;
}
