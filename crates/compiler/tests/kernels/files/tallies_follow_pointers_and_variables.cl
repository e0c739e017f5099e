// The pointer moves by bytes, in a loop.
// run: global=640 local=64 n=4 words=40 expect=out[i] == (i >= 1 && i < 11 || i >= 21 && i < 31 ? 31 : -1)
// code: has 4096
global int unread[10];
kernel void k(global int *out, global const int *in, int n) {
    int i = in[get_global_id(0)];
    global char *bins = (global char *)out + n;
    for (int turn = 0; turn < i / 10 % 2; turn++) bins += 20 * n;
    atomic_inc((global int *)bins + i % 10);
    atomic_inc(unread + i % 10);
}
