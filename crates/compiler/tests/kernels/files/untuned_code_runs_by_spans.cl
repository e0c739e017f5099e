// run: global=1000 local=50 n=37 expect=out[i] == (i / n * 3 + i % n) + (i - 100) / n * 10000 + (i - 100) % n * 100
// run: global=1024 local=128 n=300 expect=out[i] == (i / n * 3 + i % n) + (i - 100) / n * 10000 + (i - 100) % n * 100
// run: global=256x4 local=16x2 n=13 expect=out[i] == (x / n * 3 + x % n) + (x - 100) / n * 10000 + (x - 100) % n * 100
// run: global=256 local=64 n=5 expect=out[i] == (i / n * 3 + i % n) + (i - 100) / n * 10000 + (i - 100) % n * 100
// run: global=256 local=64 n=-20 expect=out[i] == (i / n * 3 + i % n) + (i - 100) / n * 10000 + (i - 100) % n * 100
// code: any-size, by spans
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), moved = x - 100;
    out[get_global_id(1) * get_global_size(0) + x] = in[x / n * 3 + x % n + 100] - 100 + moved / n * 10000 + moved % n * 100;
}
