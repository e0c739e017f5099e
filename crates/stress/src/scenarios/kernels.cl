// No two steps commute, so the result shows a launch that was lost, repeated or out of order.
kernel void advance(global uint *words, uint term) {
    words[get_global_id(0)] = words[get_global_id(0)] * 3 + term;
}

kernel void transform(global uint *out, global const uint *in, uint term, uint count) {
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) out[i] = in[i] * 3 + term;
}

kernel void scale(global float *out, global const float *in, uint factor) {
    out[get_global_id(0)] = in[get_global_id(0)] * factor;
}
