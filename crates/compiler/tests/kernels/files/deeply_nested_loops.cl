// run: global=16 local=16 n=1 expect=out[i] == i
#define L1(body) for (int j = 0; j < n; j++) { body }
#define L6(body) L1(L1(L1(L1(L1(L1(body))))))
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0), sum = 0;
    L6(L6(L6(L6(L6(sum += in[i + j];)))))
    out[i] = sum;
}
