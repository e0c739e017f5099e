// run: global=256 local=128 n=256 words=10240 expect=out[i] == (x < 200 ? x * (y + 3) + y * (y + 1) / 2 : -1)
// code: untuned, regions 5, no scatter
// code: any-size, regions 5
#define PLANE(p) sum += in[p], out[(p) * n + i] = own * ((p) + 3) + sum;
#define FIVE(p) PLANE(p) PLANE(p + 1) PLANE(p + 2) PLANE(p + 3) PLANE(p + 4)
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    if (i >= 200) return;
    int own = in[i];
    FIVE(0) FIVE(5) FIVE(10) FIVE(15) FIVE(20) FIVE(25) FIVE(30) FIVE(35)
}
