// run: global=160 local=32 n=150 expect=out[i] == (x + n - 8) % n + (x + n - 3) % n + (x + 2) % n + (x + 7) % n
// run: global=160 local=8 n=41 expect=out[i] == (x + n - 8) % n + (x + n - 3) % n + (x + 2) % n + (x + 7) % n
// code: split, has k.edges
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), sum = 0;
#pragma nounroll
    for (int step = -8; step <= 8; step += 5) sum += in[(x + step + n) % n];
    out[x] = sum;
}
