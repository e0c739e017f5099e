// The active items of a tile share one addition, and the stretches that they get tile the range.
// run: global=192 local=96 words=194 expect=out[i] == (i == 0 ? 191 : i == 1 ? -385 : 1)
// code: no atomic
kernel void k(global int *out, global const int *in) {
    int count = in[get_global_id(0)] % 3;
    if (count == 0) return;
    int first = atomic_add(out, count) + 1, last = -atomic_sub(out + 1, 2 * count);
    for (int t = 0; t < count; t++) out[2 + first + t] = last & 1;
}
