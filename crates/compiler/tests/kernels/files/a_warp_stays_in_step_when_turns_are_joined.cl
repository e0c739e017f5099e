// run: global=32 local=32 n=3 expect=out[i] == (i % 2 ? n * (n - 1) / 2 + 9 * (n - 1) : n * (n - 1) / 2)
kernel void k(global int *out, global const int *in, int n) {
    volatile local int shared[32];
    int l = get_local_id(0), turns = in[n + l % 2 * 9], sum = 0;
    for (int turn = 0; turn < turns; turn++) {
        shared[l] = turn;
        sum += shared[l ^ 1];
    }
    out[l] = sum;
}
