// run: global=96 local=48 words=1248 expect=out[i] == (i < 672 ? i / 7 * 7 + (i + 1) % 7 + i / 7 : (i - 672) / 6 * 6 + (i + 2) % 6)
// code: has unpck, lacks vinsertps, lacks vpermd
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), words[7];
    for (int f = 0; f < 7; f++) words[f] = in[7 * i + f];
    long3 longs = vload3(i, (global const long *)in);
    for (int f = 0; f < 7; f++) out[7 * i + f] = words[(f + 1) % 7] + i;
    vstore3(longs.yzx, i, (global long *)(out + 672));
}
