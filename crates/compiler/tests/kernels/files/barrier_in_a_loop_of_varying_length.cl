// run: global=13 local=13 expect=out[i] == 12 - i + 100 * (1 + i % 3)
kernel void k(global int *out, global const int *in, int n) {
    local int s[13];
    int l = get_local_id(0), a = 0;
    for (int i = 0; i < 2 + l % 3; i++) {
        if (i == 0) { s[l] = l; barrier(CLK_LOCAL_MEM_FENCE); a = s[12 - l]; }
        else a += 100;
    }
    out[l] = a;
}
