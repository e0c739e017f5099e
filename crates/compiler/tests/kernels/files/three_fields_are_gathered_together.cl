// The last item reads the last three fields of the buffer, and nothing past them.
// run: global=64 local=32 expect=out[i] == ({ int j = 4093 - (63 - i) * (63 - i) % 97; 6 * j + 8 + (j >> 8) + 3 * (i * i % 29) + 3; })
// code: a gather, has vpinsrw
kernel void k(global int *out, global const int *in, int n) {
    local int own[32];
    int i = get_global_id(0), j = 4093 - (63 - i) * (63 - i) % 97;
    own[get_local_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    int3 words = vload3(0, in + j), near = vload3(0, own + i * i % 29);
    uchar3 bytes = vload3(0, (global const uchar *)(in + j) + 1);
    out[i] = words.x + 2 * words.y + 3 * words.z + bytes.x + 5 * bytes.y + 7 * bytes.z + near.x + near.y + near.z;
}
