// run: global=512 local=64 expect=out[i] == ((char)i < (char)(i >> 8)) + ((char)(i + 1) != 0) + ((i & 255) > 9 ? 9 : i & 255)
// code: lacks vpshufb, lacks vpack
kernel void k(global int *out, global const char4 *in) {
    int i = get_global_id(0);
    char4 pixel = in[i];
    char count = pixel.x < pixel.y;
    if (pixel.x + 1 != pixel.z && pixel.x != -1 + pixel.w) count++;
    out[i] = count + min((uchar)pixel.x, (uchar)9);
}
