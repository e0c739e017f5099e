// run: global=16 local=16 expect=out[i] == (i % 3 == 0 ? 1 : i % 3 == 1 ? 2 : 4)
kernel void k(global int *out, global const int *in, int n) {
    local int s[16];
    int own[2], i = get_global_id(0), *p = i % 3 == 0 ? (int *)out : i % 3 == 1 ? (int *)s : (int *)own;
    out[i] = !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p);
}
