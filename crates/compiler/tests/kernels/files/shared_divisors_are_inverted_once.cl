// Each item takes a multiple of the divisor near an end of its type's range, or a neighbour of one.
// run: global=96 local=32 n=49 expect=out[i] == 0
// run: global=96 local=32 n=1 expect=out[i] == 0
// run: global=96 local=32 n=-7 expect=out[i] == 0
// run: global=96 local=32 n=16777259 expect=out[i] == 0
// code: lacks vdivp
#define CHECK(T, TOP) { \
    T by = n, multiple = TOP / by * by, x = (ulong)multiple - (long)(i / 3) * by + i % 3 - 1, rest = x % by; \
    wrong += (long)(x / by) * by + rest != x || abs((long)rest) >= abs((long)by) || (long)rest * x < 0 && (T)-1 < 0; }
kernel void k(global int *out, global const int *in, int n) {
    int i = in[get_global_id(0)], wrong = 0;
    CHECK(uint, UINT_MAX) CHECK(int, INT_MAX) CHECK(int, INT_MIN) CHECK(ushort, USHRT_MAX) CHECK(short, SHRT_MIN)
    out[get_global_id(0)] = wrong;
}
