// run: global=128 local=64 n=3 expect=out[i] == 7 * (i & ~31 | i + n & 31) + 5 + i + 2 * (i ^ 1)
// code: no scatter, lacks vunpck
typedef struct {
    int a, b, c, d, e;
} Record;

kernel void k(global int *out, global const int *in, int n) {
    local Record records[64];
    local int4 vectors[64];
    int i = get_global_id(0), l = get_local_id(0), value = in[i];
    records[l].a = value, records[l].b = 2 * value, records[l].c = 0, records[l].d = 4 * value, records[l].e = 5;
    vectors[l] = (int4)(value, 1, 2 * value, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    local Record *other = records + (l & ~31 | l + n & 31);
    out[i] = other->a + other->b + other->c + other->d + other->e + vectors[l].x + vectors[l ^ 1].z;
}
