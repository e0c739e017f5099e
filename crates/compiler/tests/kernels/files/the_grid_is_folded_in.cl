// run: global=96x12 local=32x4 expect=out[i] == (x + 5) % 96 + 12 * 3 + y / 3
// run: global=21x2 local=7x1 expect=out[i] == (x + 5) % 21 + 2 * 3 + y / 3
// code: lacks idiv, lacks vdiv
kernel void k(global int *out, global const int *in) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    out[y * width + x] = (x + 5) % width + get_global_size(1) * get_num_groups(0) + y / (int)get_num_groups(0);
}
