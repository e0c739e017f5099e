// run: global=64 local=32 n=0 expect=out[i] == ({ int s = 0; for (int j = 0; j < 300; j++) s += abs(((i + j) % 4 ? (i + j) % 4 == 1 ? (i + j) / 1024 : 0 : (i + j) / 4 % 256) - 255); s; })
// code: byte-lanes, has vpaddw
kernel void k(global int *out, global const uchar *in, int n) {
    int i = get_global_id(0), sum = n;
#pragma unroll
    for (int j = 0; j < 300; j++) sum += abs(in[i + j] - 255);
    out[i] = sum;
}
