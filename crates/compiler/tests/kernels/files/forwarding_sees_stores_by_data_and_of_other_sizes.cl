// run: global=128 local=64 n=5 expect=out[i] == ((l == 5 ? 1000 : i) + 1) + ((i - l + (l ^ 9)) & ~255 | 7) + (l == 0 ? 0 : 64 / l)
kernel void k(global int *out, global const int *in, int n) {
    local int a[64], b[64], c[64];
    int l = get_local_id(0);
    a[l] = b[l] = in[get_global_id(0)];
    c[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 0) a[in[n]] = 1000;
    ((local uchar *)b)[4 * l] = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&a[l]);
    if (l > 0 && 64 / l > 0) c[l] = 64 / l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = a[l] + b[l ^ 9] + c[l];
}
