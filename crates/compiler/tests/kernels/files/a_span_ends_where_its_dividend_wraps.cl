// run: global=512 local=64 n=77 expect=out[i] == (i - 100u) % n + (int)(i + 2147483500u) % n + n + (unsigned long)(i - 300u) % n % 20
// code: any-size, by spans
kernel void k(global int *out, global const int *in, int n) {
    uint i = get_global_id(0);
    out[i] = in[(i - 100) % n] + in[(int)(i + 2147483500u) % n + n] + in[(ulong)(i - 300) % n % 20];
}
