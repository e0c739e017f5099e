// run: global=40 local=20 expect=out[i] == (i % 4 == 0 ? i + 1 : i % 4 == 1 ? 7 : 0) + 3
kernel void k(global int *out, global const int *in, int n) {
    union { uint words[40]; uchar bytes[160]; } u = {{0}};
    int i = get_global_id(0), other[2] = {1, 3};
    u.words[in[i]] = i + 1 + (7 << 8);
    int *escaped = in[i] < 0 ? (int *)u.words : other;
    out[i] = u.bytes[4 * i + i % 4] + escaped[in[1]];
}
