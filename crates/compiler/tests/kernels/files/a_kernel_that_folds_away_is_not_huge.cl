// run: global=64 local=32 n=5 expect=out[i] == i + 5
// code: untuned, width 32
#define FOUR(x) x x x x
kernel void k(global int *out, global const int *in, int n) {
    int value = in[get_global_id(0)], zero = 0;
    FOUR(FOUR(FOUR(FOUR(FOUR(value += zero * n + zero;)))))
    FOUR(FOUR(FOUR(FOUR(value += zero * n + zero;))))
    out[get_global_id(0)] = value + n;
}
