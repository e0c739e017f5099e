// run: global=192 local=64 n=300 expect=out[i] == (i % 3 ? i + 1 : i + n) + (i % 5 < 2 ? 7 : i % 5 == 2 ? 2 * n + i : 1000 - i) + (i % 2 ? 4 * i + 1 : 1)
// code: no gather
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), kind = in[i] % 5, sum = in[in[i] % 3 ? i + 1 : i + n];
    if (kind < 2) sum += in[7];
    else if (kind == 2) sum += in[2 * n + i];
    else sum += in[1000 - i];
    int2 pair = *(i & 1 ? (global const int2 *)in + i : (global const int2 *)in);
    out[i] = sum + pair.x + pair.y;
}
