// run: global=64 local=32 n=5 expect=i > 7 || out[i] == i + i * i * i + i * i * i * i * i
// code: untuned, order vdivps vcvtsi2ss
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    float base = as_float(0x4b000000 | in[i] & 7) - 0x1p23f;
    for (int power = 1; power <= n; power += 2)
        if (in[i + power] != 99) sum += rint(powr(base, in[power]));
    out[i] = sum;
}
