// run: global=64 local=32 n=-1640531527 expect=out[i] == 0
// run: global=39 local=13 n=2139062144 expect=out[i] == 0
// code: has vpmaddwd
int bytes(char4 a, char4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
int mixed(uchar4 a, char4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
int shorts(short2 a, short2 b) { return (uint)(a.x * b.x) + a.y * b.y; }

kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), a = in[i] * (uint)n ^ n, b = (uint)a * a ^ 0x80008000, want = 0;
    global const char *row = (global const char *)(in + 2 * i + 100);
    int got = bytes(as_char4(a), as_char4(b)) + mixed(as_uchar4(a >> 4 & 0x0f0f0f0f), as_char4(b)) +
              mixed(as_uchar4(b), (char4)(row[0], row[1], row[2], row[3]));
    // `n` hides the count, so these products are not paired.
    for (int k = 0; k < 4 + (n == 1); k++) {
        char x = a >> 8 * k, y = b >> 8 * k;
        want += x * y + (x >> 4 & 15) * y + (uchar)y * (char)(2 * i + 100 >> 8 * k);
    }
    long exact = (long)(short)a * (short)b + (long)(a >> 16) * (b >> 16);
    out[i] = (got - want) | (shorts(as_short2(a), as_short2(b)) ^ (int)exact);
}
