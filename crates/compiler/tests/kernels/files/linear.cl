// run: global=100 local=20 expect=out[i] == 2 * i
// code: no gather, no scatter
// code: streams, has movnt, has testb	$31, lacks testb	$63
kernel void k(global int *out, global const int *in, int n) {
    int i = get_global_id(0);
    out[i] = 2 * in[i];
}
