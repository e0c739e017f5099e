// run: global=64 local=32 expect=out[i] == 3
// code: width 32
kernel void k(global int *out, global const int *in, int n) {
    local volatile int s[32];
    int l = get_local_id(0), turns = 0;
    do s[l] = ++turns;
    while (s[l ^ 1] < 3);
    out[get_global_id(0)] = turns;
}
