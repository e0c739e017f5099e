// run: global=32 local=16 n=3 expect=out[i] == 1 * 1 + 2 * 67 + 4 * 0 + 8 * 1 + 16 * (x < 31) + 32 * 2
kernel void k(global int *out, global const int *in, int n) {
    int x = get_global_id(0), sum = 16 * (x < 31);
#pragma nounroll
    for (int up = 0; up < 200; up += n) sum += (up >= 198) + 2 * (up < 199) + 4 * (up > 198);
#pragma nounroll
    for (int down = 100; down != -5; down -= 5) sum += 8 * (down < 1);
#pragma nounroll
    for (uchar round = 250; round != 4; round += 2) sum += 32 * (round < 100);
    out[x] = sum;
}
