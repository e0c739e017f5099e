// run: global=64 local=32 n=40 expect=out[i] == min(n, (i < 8 ? 3 + i : 37 + i % 5))
// run: global=64 local=64 n=2 expect=out[i] == 2
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), turns = 0;
    float end = i < 8 ? 3 + in[i] : 37 + in[i] % 5;
    for (float x = 0; turns < n && x < end; x += 1) turns++;
    out[i] = turns;
}
