// run: global=512 local=256 n=1536 expect=out[i] == 3 * i + 1536
// run: global=512 local=256 n=1100 expect=out[i] == (i < 76 ? 3 * i + 1536 : 2 * i + 512)
// run: global=400 local=200 n=150 expect=out[i] == (i < 150 ? i : 0)
// code: untuned, width 64, no gather
kernel void k(global int *out, global const int *in, int n) {
    int sum = 0;
    for (int i = get_global_id(0); i < n; i += (int)get_global_size(0)) sum += in[i];
    out[get_global_id(0)] = sum;
}
