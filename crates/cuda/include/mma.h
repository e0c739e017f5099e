// Matrices that a warp multiplies together. Each device holds their elements in an order of its own.
#pragma once

#include <cuda_bf16.h>

namespace __lw {
typedef unsigned Fragment __attribute__((ext_vector_type(8)));
}  // namespace __lw

extern "C" {
__device__ __lw::Fragment __lw_matrix_load(int form, const void *from, unsigned stride);
__device__ void __lw_matrix_store(int form, void *to, unsigned stride, __lw::Fragment words);
__device__ __lw::Fragment __lw_matrix_multiply(int left, int right, int addend, int result, int saturates,
                                               __lw::Fragment a, __lw::Fragment b, __lw::Fragment c);
}

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

// Rounds to ten bits after the point, and ties away from zero.
__LW_DEVICE float __float_to_tf32(float x) {
    return x != x ? x : __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu);
}

namespace detail {
template <class _Tp> struct Element;
#define __LW_ELEMENT(T, In, code) \
    template <> struct Element<T> { \
        typedef In Stored; \
        static constexpr int number = code; \
    };
__LW_ELEMENT(__half, __half, 0)
__LW_ELEMENT(__nv_bfloat16, __nv_bfloat16, 1)
__LW_ELEMENT(precision::tf32, float, 2)
__LW_ELEMENT(float, float, 3)
__LW_ELEMENT(double, double, 4)
__LW_ELEMENT(signed char, signed char, 5)
__LW_ELEMENT(unsigned char, unsigned char, 6)
__LW_ELEMENT(int, int, 7)
#undef __LW_ELEMENT

constexpr int by_columns = 1 << 6;

template <class _Fp> __LW_DEVICE __lw::Fragment words(const _Fp &f) {
    __lw::Fragment all = 0;
    __builtin_memcpy(&all, &f, sizeof f);
    return all;
}
template <class _Fp> __LW_DEVICE void set(_Fp &f, __lw::Fragment all) { __builtin_memcpy((void *)&f, &all, sizeof f); }
}  // namespace detail

template <class Use, int _Mp, int _Np, int _Kp, class _Tp, class Layout = void> struct alignas(8) fragment {
    typedef typename detail::Element<_Tp>::Stored element_type, storage_element_type;
    static constexpr int role = __is_same(Use, matrix_a) ? 0 : __is_same(Use, matrix_b) ? 1 : 2;
    static constexpr int form = role | detail::Element<_Tp>::number << 2 | _Mp << 8 | _Np << 16 | _Kp << 24 |
                                (__is_same(Layout, col_major) ? detail::by_columns : 0);
    static constexpr int num_elements =
        role == 2 ? _Mp * _Np / 32 : __is_same(_Tp, __half) ? 16 : (role == 0 ? _Mp : _Np) * _Kp / 32;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];
};

template <class Fragment> __LW_DEVICE void fill_fragment(Fragment &f, const typename Fragment::element_type &value) {
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; i++) f.x[i] = value;
}

template <class Use, int _Mp, int _Np, int _Kp, class _Tp, class Layout>
__LW_DEVICE void load_matrix_sync(fragment<Use, _Mp, _Np, _Kp, _Tp, Layout> &f,
                                  const typename detail::Element<_Tp>::Stored *from, unsigned stride) {
    static_assert(!__is_same(Use, accumulator), "loading an accumulator needs a layout");
    detail::set(f, __lw_matrix_load(fragment<Use, _Mp, _Np, _Kp, _Tp, Layout>::form, from, stride));
}

template <int _Mp, int _Np, int _Kp, class _Tp>
__LW_DEVICE void load_matrix_sync(fragment<accumulator, _Mp, _Np, _Kp, _Tp> &f, const _Tp *from, unsigned stride,
                                  layout_t layout) {
    constexpr int form = fragment<accumulator, _Mp, _Np, _Kp, _Tp>::form;
    detail::set(f, layout == mem_col_major ? __lw_matrix_load(form | detail::by_columns, from, stride)
                                           : __lw_matrix_load(form, from, stride));
}

template <int _Mp, int _Np, int _Kp, class _Tp>
__LW_DEVICE void store_matrix_sync(_Tp *to, const fragment<accumulator, _Mp, _Np, _Kp, _Tp> &f, unsigned stride,
                                   layout_t layout) {
    constexpr int form = fragment<accumulator, _Mp, _Np, _Kp, _Tp>::form;
    if (layout == mem_col_major) __lw_matrix_store(form | detail::by_columns, to, stride, detail::words(f));
    else __lw_matrix_store(form, to, stride, detail::words(f));
}

// Only sums of integers saturate.
template <int _Mp, int _Np, int _Kp, class _Dp, class _Tp, class LayoutA, class LayoutB, class _Cp>
__LW_DEVICE void mma_sync(fragment<accumulator, _Mp, _Np, _Kp, _Dp> &d,
                          const fragment<matrix_a, _Mp, _Np, _Kp, _Tp, LayoutA> &a,
                          const fragment<matrix_b, _Mp, _Np, _Kp, _Tp, LayoutB> &b,
                          const fragment<accumulator, _Mp, _Np, _Kp, _Cp> &c, bool saturates = false) {
#define __LW_MULTIPLY(limit) \
    __lw_matrix_multiply(a.form, b.form, c.form, d.form, limit, detail::words(a), detail::words(b), detail::words(c))
    detail::set(d, __is_same(_Dp, int) && saturates ? __LW_MULTIPLY(__is_same(_Dp, int)) : __LW_MULTIPLY(0));
#undef __LW_MULTIPLY
}

}  // namespace wmma
}  // namespace nvcuda
