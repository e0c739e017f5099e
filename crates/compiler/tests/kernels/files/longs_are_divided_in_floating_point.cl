// Dividends of every length lie at, just under and just over multiples of divisors of every length.
// run: global=4096 local=64 n=0 expect=out[i] == 0
// run: global=4096 local=64 n=77 expect=out[i] == 0
// code: avx512, has vcvttpd2uqq
static ulong mixed(ulong x) { return (x * 0x9e3779b97f4a7c15 >> 7 ^ x << 63) * 0xd1342543de82ef95; }
kernel void k(global int *out, global const int *in, int n) {
    int i = in[get_global_id(0)], high = i % 64, low = i / 64, wrong = 0;
#pragma nounroll
    for (int turn = 0; turn < 9; turn++) {
        ulong d = (n ? mixed(i + turn) | 1ul << 63 : ~0ul << turn % 2 * 63) >> high;
        ulong q = (n ? mixed(i * n + turn) : ~0ul) >> low >> 63 - high >> 1;
        ulong r = turn / 3 == 0 ? 0 : turn / 3 == 1 ? d - 1 : d / 2, a = q * d + r;
        wrong |= a / d != q | a % d != r | ~0ul / d * d + ~0ul % d != ~0ul | ~0ul % d >= d;
        long up = turn % 2 ? -1 : 1, down = turn % 3 ? -1 : 1;
        if ((long)(a | d) >= 0) wrong |= up * (long)a / (down * (long)d) != up * down * q | up * (long)a % (down * (long)d) != up * r;
    }
    out[i] = wrong;
}
