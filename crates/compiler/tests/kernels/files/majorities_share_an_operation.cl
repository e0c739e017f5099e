// run: global=64 local=8 n=77 expect=({ unsigned a = i * 2654435761u, b = i + n, c = 7 * i; for (int k = 0; k < 3; k++) { unsigned next = (a & b | a & c | b & c) + 40503 * c; c = b, b = a, a = next; } out[i] == a + b + c; })
// LLVM writes each as a choice by an exclusive or, and two of the three share theirs.
// code: 2 vpxor
kernel void k(global uint *out, global const uint *in, int n) {
    uint i = in[get_global_id(0)], a = i * 2654435761u, b = i + n, c = 7 * i;
    uint d = ((a & b) | (c & (a | b))) + 40503 * c;
    uint e = ((d & a) ^ (d & b) ^ (a & b)) + 40503 * b;
    uint f = ((e & d) | (a & (e ^ d))) + 40503 * a;
    out[get_global_id(0)] = f + e + d;
}
