// run: global=256 local=128 words=8 expect=out[i] == 1024 * i + 496
// run: global=96 local=32 words=3 expect=out[i] == 1024 * i + 496
// code: untuned, lacks tzcnt
kernel void k(global int *out, global const int *in) {
    int l = get_local_id(0), lane = l % 32, sum = in[get_global_id(0)];
    for (int d = 16; d > 0; d /= 2) sum += sub_group_shuffle(sum, lane + d < 32 ? lane + d : lane);
    if (lane == 0) out[get_global_id(0) / 32] = sum;
}
