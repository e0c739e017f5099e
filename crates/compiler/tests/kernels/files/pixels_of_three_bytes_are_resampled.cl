// run: global=256 local=64 n=6 expect=out[i] == ((i * 6 / 8 * 3 + 3) / 4 * 4 < i * 6 / 8 * 3 + 3 ? (i * 6 / 8 * 3 + 3) / 4 : 0)
// code: vbmi, has 2b
kernel void k(global int *out, global const uchar *in, int n) {
    int i = get_global_id(0);
    global const uchar *pixel = in + 3 * (int)(i * (n / 8.0f));
    out[i] = pixel[0] + pixel[1] + pixel[2];
}
