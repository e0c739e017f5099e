// Inline PTX, against answers worked out from its manual.
#include <cuda_fp16.h>

#include "check.h"

// %0 is the result, and %1 to %3 are the operands.
#define GIVES(wanted, text, a, b, c) \
    do { \
        unsigned result = 0; \
        asm volatile(text : "+r"(result) : "r"(unsigned(a)), "r"(unsigned(b)), "r"(unsigned(c))); \
        assert(result == unsigned(wanted)); \
    } while (0)

__device__ unsigned subtract_low(unsigned a, unsigned b) {
    asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}
__device__ unsigned subtract_high(unsigned a) {
    asm volatile("subc.u32 %0, %0, 0;" : "+r"(a));
    return a;
}

void arithmetic_and_bits() {
    on_device(4, [](unsigned t) {
        assert(subtract_low(t, 2) == t - 2 && subtract_high(7) == (t < 2 ? 6 : 7));
        GIVES(-1, "mul.hi.s32 %0, %1, %2;", -2, 3, 0);
        GIVES(t + 6, "mad.lo.u32 %0, %1, %2, %3;", 2, 3, t);
        GIVES(-3, "div.s32 %0, %1, %2;", -7, 2, 0);
        GIVES(-5, "min.s32 %0, %1, %2;", -5, t, 0);
        GIVES(0, "shl.b32 %0, %1, %2;", 1, 32 + t, 0);
        GIVES(-1, "shr.s32 %0, %1, %2;", 1u << 31, 40, 0);
        GIVES(0x34567812, "shf.l.wrap.b32 %0, %1, %1, %2;", 0x12345678, 40, 0);
        GIVES(9, "shf.r.clamp.b32 %0, %1, %2, %3;", 1, 9, 33);
        GIVES(-2, "bfe.s32 %0, %1, %2, %3;", 0xe0, 4, 4);
        GIVES(-8, "bfe.s32 %0, %1, %2, %3;", 1u << 31, 28, 40);
        GIVES(0, "bfe.s32 %0, %1, %2, %3;", -1, 4, 0);
        GIVES(0xff5f, "bfi.b32 %0, %1, %2, 4, %3;", 0x25, 0xffff, 4);
        GIVES(t ? t / 2 : -1, "bfind.u32 %0, %1;", t, 0, 0);
        GIVES(0xff0080aa, "prmt.b32 %0, %1, %2, %3;", 0x8001, 0xaa, 0x9814);
        GIVES(0x69, "lop3.b32 %0, %1, %2, %3, 0x96;", 0x0f, 0xcc, 0xaa);
        GIVES(27, "clz.b32 %0, %1;", 16 + t, 0, 0);
        GIVES(-2, "dp4a.s32.u32 %0, %1, %2, %3;", 0xff01, 0x0401, 1);
        GIVES(0x7fffffff, "add.sat.s32 %0, %1, %2;", 0x7ffffff0, 32 + t, 0);
        GIVES(-6 + 1, "mad24.lo.s32 %0, %1, %2, %3;", 0x01fffffe, 3, 1);
        GIVES(0x100, "mul24.hi.u32 %0, %1, %2;", 0x1000, 0x1000, 0);
        GIVES(8 + t, "sad.s32 %0, %1, %2, %3;", -3, 5, t);
        GIVES(2 * 3 - 4, "dp2a.hi.s32.s32 %0, %1, %2, %3;", 0xffff0002, 0x04030000, 0);
        GIVES(0xf0, "bmsk.clamp.b32 %0, %1, %2;", 4, 4, 0);
        GIVES(-2, "szext.wrap.s32 %0, %1, %2;", 0x1e, 36, 0);
        GIVES(0x55443322, "prmt.b32.f4e %0, %1, %2, %3;", 0x44332211, 0x88776655, 1);
        GIVES(0x77881122, "prmt.b32.b4e %0, %1, %2, %3;", 0x44332211, 0x88776655, 1);
        GIVES(0x44333333, "prmt.b32.ecl %0, %1, %2, %3;", 0x44332211, 0x88776655, 2);
        GIVES(t ? 2 * t + 1 : -1, "fns.b32 %0, %1, %2, %3;", 0xaaaaaaaa, 2, t);
        GIVES(1, "fns.b32 %0, %1, %2, %3;", 0xaaaaaaaa, 4, -2);
        GIVES(t == 0, "cnot.b32 %0, %1;", t, 0, 0);
        GIVES(t < 2 ? 9 : 8, "slct.u32.s32 %0, %1, %2, %3;", 8, 9, t - 2);
        GIVES(t < 2 ? -1 : 0, "set.lt.u32.s32 %0, %1, %2;", t, 2, 0);
        GIVES(0x00057f80, "cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;", 300, -300, 5);
        GIVES(0x00010002, "{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}; }", 0x00020001, 0, 0);
    });
}

void floats_and_branches() {
    on_device(4, [](unsigned t) {
        GIVES(0x41000000, "ex2.approx.ftz.f32 %0, 0f40400000;", 0, 0, 0);
        GIVES(0x3f800000, "fma.rn.sat.f32 %0, 2.0, 3.0, %1;", 0, 0, 0);
        GIVES(0, "add.ftz.f32 %0, %1, %1;", 1, 0, 0);
        GIVES(-3, "cvt.rmi.s32.f32 %0, -2.5;", 0, 0, 0);
        GIVES(255, "cvt.rni.sat.u8.f32 %0, 300.0;", 0, 0, 0);
        GIVES(-128, "cvt.sat.s8.s32 %0, %1;", -300, 0, 0);
        GIVES(0x3c00, "cvt.rn.f16.u32 %0, %1;", 1, 0, 0);
        GIVES(0x3f800001, "add.rp.f32 %0, %1, %2;", 0x3f800000, 1, 0);
        GIVES(0x3eaaaaaa, "div.rz.f32 %0, %1, %2;", 0x3f800000, 0x40400000, 0);
        GIVES(0x4b800000, "cvt.rz.f32.u32 %0, %1;", 0x1000001, 0, 0);
        GIVES(0x42004400, "fma.rn.f16x2 %0, %1, %2, %3;", 0x3c004000, 0x40004000, 0x3c000000);
        GIVES(0x00004080, "fma.rn.relu.bf16x2 %0, %1, %2, %3;", 0xbf804000, 0x40004000, 0);
        GIVES(0x3c004000, "cvt.rn.f16x2.f32 %0, %1, %2;", 0x3f800000, 0x40000000, 0);
        GIVES(0x3f803f82, "cvt.rn.bf16x2.f32 %0, %1, %2;", 0x3f808000, 0x3f818000, 0);
        GIVES(0x3f802000, "cvt.rna.tf32.f32 %0, %1;", 0x3f801000, 0, 0);
        GIVES(0x3c000000, "set.gt.f16x2.f16x2 %0, %1, %2;", 0x40000000, 0x3c003c00, 0);
        GIVES(0xc0000000, "copysign.f32 %0, %1, %2;", 0xbf800000, 0x40000000, 0);
        GIVES(t > 0, "{ .reg .pred p; testp.subnormal.f32 p, %1; selp.b32 %0, 1, 0, p; }", t, 0, 0);
        GIVES(t < 2 ? 8 : 9, "{ .reg .pred p; setp.lt.u32 p, %1, 2; selp.b32 %0, %2, %3, p; }", t, 8, 9);
        GIVES(t / 2 * 2 + 2, "{ .reg .pred p; again: add.u32 %0, %0, 2; setp.gt.u32 p, %0, %1; @!p bra again; }",
              t, 0, 0);
        unsigned x;
        asm("mov.u32 %0, %tid.x;" : "=r"(x));
        assert(x == t);
    });
}

void warps_and_memory() {
    unsigned *words = managed<unsigned>(8);
    for (int i = 0; i < 8; i++) words[i] = 0x01010101 * i;
    on_device(32, [=](unsigned t) {
        GIVES(t % 8 < 6 ? t + 2 : t, "shfl.sync.down.b32 %0, %1, 2, 0x181f, -1;", t, 0, 0);
        GIVES(t / 8 * 8 + 3, "shfl.sync.idx.b32 %0, %1, 11, 0x181f, -1;", t, 0, 0);
        GIVES(7, "{ .reg .pred p; setp.ge.u32 p, %1, 3; vote.sync.ballot.b32 %0, !p, -1; }", t, 0, 0);
        GIVES(t % 2 ? 256 : 240, "redux.sync.add.u32 %0, %1, %2;", t, 0x55555555 << t % 2, 0);
        GIVES(-5, "redux.sync.min.s32 %0, %1, -1;", t - 5, 0, 0);
        GIVES(0x11111111 << t % 4, "match.any.sync.b32 %0, %1, -1;", t % 4, 0, 0);
        GIVES(5, "{ .reg .pred p; setp.lt.u32 p, %1, 5; bar.red.popc.u32 %0, 0, p; }", t, 0, 0);
        __shared__ __align__(16) unsigned short matrix[64];
        const unsigned start = __cvta_generic_to_shared(matrix);
        GIVES(0, "st.shared.v2.u16 [%1], {%2, %3}; bar.sync 0;", start + 4 * t, 2 * t, 2 * t + 1);
        const unsigned first = t % 4 * 16 + t / 4;
        GIVES(first | (first + 8) << 16, "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];",
              start + t % 8 * 16, 0, 0);
        GIVES(first | (first + 8) << 16, "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;", 2 * t | (2 * t + 1) << 16, 0, 0);
        __syncthreads();
        if (t == 0) asm volatile("cp.async.ca.shared.global [%0], [%1+8], 8, 5;" ::"r"(start), "l"(words) : "memory");
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        GIVES(3, "ld.volatile.shared.u32 %0, [%1+4];", start, 0, 0);
        asm volatile("red.relaxed.gpu.global.add.u32 [%0], %1;" ::"l"(words), "r"(t) : "memory");
        asm volatile("red.global.inc.u32 [%0+8], 9;" ::"l"(words) : "memory");
    });
    CHECK(words[0] == 31 * 16 && words[2] == 31 % 10);
}

// The second warp waits for the first in one phase, and the first for the second in the next.
void barriers_in_memory() {
    on_device(64, [](unsigned t) {
        __shared__ unsigned long long barrier;
        __shared__ unsigned passed[2];
        const unsigned at = __cvta_generic_to_shared(&barrier);
        if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at) : "memory");
        __syncthreads();
        for (unsigned phase = 0; phase < 2; phase++) {
            if (t == 63 * phase) passed[phase] = 7 + phase;
            asm volatile("{ .reg .b64 state; .reg .pred p; mbarrier.arrive.shared.b64 state, [%0];"
                         "wait: mbarrier.test_wait.shared.b64 p, [%0], state; @!p bra wait; }" ::"r"(at) : "memory");
            assert(passed[phase] == 7 + phase);
        }
    });
}

// Some blocks write pairs of equal numbers while the others read them.
__global__ void exchange_pairs(uint2 *narrow, ulonglong2 *wide) {
    narrow += threadIdx.x, wide += threadIdx.x;
    for (unsigned step = 0; step < 20000; step++) {
        unsigned a = step, b = step;
        unsigned long long c = step, d = step;
        if (blockIdx.x % 2 != (blockIdx.x >= gridDim.x / 2)) {
            asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, %1};" ::"l"(narrow), "r"(a) : "memory");
            asm volatile("st.release.gpu.v2.u64 [%0], {%1, %1};" ::"l"(wide), "l"(c) : "memory");
        } else {
            asm volatile("ld.acquire.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(narrow) : "memory");
            asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];" : "=l"(c), "=l"(d) : "l"(wide) : "memory");
            assert(a == b && c == d);
        }
    }
}

void vectors_do_not_tear() {
    exchange_pairs<<<16, 8>>>(managed<uint2>(8), managed<ulonglong2>(8));
    OK(cudaDeviceSynchronize());
}

void the_timer_rises() {
    on_device(32, [](unsigned) {
        unsigned long long start, now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
        do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
        while (now - start < 1000);
        assert(now > start && __isnanf(NAN) && !__isinff(float(now)));
    });
}

int main() {
    the_timer_rises();
    vectors_do_not_tear();
    arithmetic_and_bits();
    floats_and_branches();
    warps_and_memory();
    barriers_in_memory();
}
