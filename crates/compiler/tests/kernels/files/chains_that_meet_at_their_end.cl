// Sixteen chains of two values each run in two batches, and are added up afterwards.
// run: global=64 local=32 expect=out[i] == ({ unsigned total = 0; for (int c = 0; c < 16; c++) { unsigned a = i + c, b = c; for (int t = 0; t < 12; t++) a += b * a, b ^= a + t; total += b; } (int)total; })
#define STEP(t) a += b * a; b ^= a + t;
#define STEPS(t) STEP(t) STEP(t + 1) STEP(t + 2) STEP(t + 3)
kernel void k(global int *out, global const int *in, int n) {
    uint16 b = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), a = b + in[get_global_id(0)];
    STEPS(0) STEPS(4) STEPS(8)
    uint8 halves = b.lo + b.hi;
    uint4 quarters = halves.lo + halves.hi;
    out[get_global_id(0)] = quarters.x + quarters.y + quarters.z + quarters.w;
}
