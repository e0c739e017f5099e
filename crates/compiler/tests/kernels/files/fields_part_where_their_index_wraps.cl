// Item 0 has bytes at both ends of 4 GiB, and the others' follow. Each writes its own, and reads them back by the other kind of index.
// run: global=64 local=64 n=5 expect=out[i] == (i % 3 == 1 ? -1 : 0x04030201)
// run: global=64 local=64 n=6 expect=out[i] == (i % 3 == 1 ? -1 : 0x04030201)
static uint word(global uchar *bytes, uint at, bool is_signed) {
#define AT(k) (*(is_signed ? bytes + 0x80000000ul + (int)(at + 0x80000000u + k) : bytes + (at + k)))
    return AT(0) | AT(1) << 8 | AT(2) << 16 | AT(3) << 24;
}
kernel void k(global uint *out, global const uint *in, int n) {
    uint id = get_global_id(0), at = in[1024 + id] * n - 1024 * n - 3;
    global uchar *bytes = (global uchar *)in;
    if (id % 3 == 1) return;
    if (n % 2) {
        bytes[at] = 1, bytes[at + 1] = 2, bytes[at + 2] = 3, bytes[at + 3] = 4;
    } else {
        global uchar *middle = bytes + 0x80000000ul;
        for (uint k = 0; k < 4; k++) middle[(int)(at + 0x80000000u + k)] = k + 1;
    }
    out[id] = n % 2 ? word(bytes, in[2048 + id] * n - 2048 * n - 3, true) : word(bytes, in[2048 + id] * n - 2048 * n - 3, false);
}
