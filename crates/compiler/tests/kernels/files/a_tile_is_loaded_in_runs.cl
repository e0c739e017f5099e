// run: global=128 local=64 n=40 words=380 expect=out[i] == (i % 190 / 19 + i / 190) * n + min(i % 190 % 19, 17)
// run: global=26 local=13 n=5 words=380 expect=out[i] == (i % 190 / 19 + i / 190) * n + min(i % 190 % 19, 17)
// code: has vpcmpeqd, has vmovmskps
kernel void k(global int *out, global const int *in, int n) {
    local int tile[10][20];
    int group = get_group_id(0);
    for (int i = get_local_id(0); i < 190; i += get_local_size(0))
        tile[i / 19][i % 19] = in[(i / 19 + group) * n + min(i % 19, 17)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < 190; i += get_local_size(0)) out[group * 190 + i] = tile[i / 19][i % 19];
}
