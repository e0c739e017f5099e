// run: global=256 local=64 n=9 expect=out[i] == (i % 5 == 0 ? i + 3 * n : i % 5 == 1 ? i << n : i % 5 == 2 ? i ^ 6 : i)
// code: untuned, lacks vmovmskps, lacks vtestps
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), x = in[i], kind = x % 5;
    for (int turn = 0; turn < n; turn++) {
        switch (kind) {
        case 0: x += 3; break;
        case 1: x *= 2; break;
        case 2: x ^= 6; break;
        }
    }
    out[i] = x;
}
