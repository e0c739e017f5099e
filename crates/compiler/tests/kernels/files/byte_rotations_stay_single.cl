// run: global=8 local=8 n=77 expect=({ unsigned a = i * 2654435761u, b = a << 16 | a >> 16, c = (b + n) * b ^ b; out[i] == (c << 8 | c >> 24); })
// code: 2 vpshufb
kernel void k(global uint *out, global const uint *in, int n) {
    uint turned = rotate(in[get_global_id(0)] * 2654435761u, 16u);
    out[get_global_id(0)] = rotate((turned + n) * turned ^ turned, 8u);
}
