// run: global=128 local=64 expect=out[i] == 2 * (min(i * 7 % 50, 30) * 64 + min(i * i % 90, 63)) + 64
// code: a gather, lacks vpaddq, lacks vpextrd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), j = in[i];
    global const int *pixel = in + clamp(j * 7 % 50, 0, 30) * 64 + clamp(j * j % 90, 0, 63);
    out[i] = pixel[0] + pixel[64];
}
