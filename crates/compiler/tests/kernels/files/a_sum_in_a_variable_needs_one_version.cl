// run: global=64 local=32 n=20 expect=out[i] == 20 * i + 190
// code: untuned, lacks k.overlapping
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    for (int turn = 0; turn < n; turn++) sum += in[i + turn];
    out[i] = sum;
}
