// run: global=64 local=32 n=20 expect=out[i] == 20 * i + 189
// code: untuned, has k.overlapping
// code: any-size, has k.overlapping
// code: cold, lacks k.overlapping
// code: lacks k.overlapping
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    for (int turn = 0; turn < n; turn++) out[i] += in[i + turn];
}
