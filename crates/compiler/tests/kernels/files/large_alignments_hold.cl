// run: global=8 local=4 expect=out[i] == 0
kernel void k(global int *out, global const int *in, int n) {
    local char small[3], wide[8] __attribute__((aligned(8192)));
    char own[8] __attribute__((aligned(1024)));
    small[0] = 1;
    volatile size_t addresses[] = {(size_t)wide, (size_t)own, (size_t)small};
    out[get_global_id(0)] = addresses[0] % 8192 + addresses[1] % 1024;
}
