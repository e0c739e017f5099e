// run: global=64 local=64 n=0 expect=out[i] == 20 * i + 190
// code: has vmovdqa	%ymm
// code: avx512, has vmovdqa64	%zmm
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    long state[20];
    for (int j = 0; j < 20; j++) state[j] = in[i + j];
    for (int turn = 0; turn < in[n]; turn++)
        for (int j = 0; j < 20; j++) state[j] ^= state[(j + 7) % 20] >> 3;
    for (int j = 0; j < 20; j++) sum += state[j];
    out[i] = sum;
}
