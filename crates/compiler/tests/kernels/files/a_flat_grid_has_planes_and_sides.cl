// run: global=2560 local=256 n=40 expect=out[i] == i / (16 * n) * 1000 + max(i / n % 16 - 1, 0) * n + min(i % n + 2, n - 1) + l + i / 256
// run: global=1280 local=256 n=7 expect=out[i] == i / (16 * n) * 1000 + max(i / n % 16 - 1, 0) * n + min(i % n + 2, n - 1) + l + i / 256
// code: rows, no gather, lacks vpmuludq
kernel void k(global int *out, global const int *in, int n) {
    size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int x = i % n, y = i / n % 16, z = i / n / 16;
    out[i] = z * 1000 + in[max(y - 1, 0) * n + min(x + 2, n - 1)] + get_local_id(0) + get_group_id(0);
}
