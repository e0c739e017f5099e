// Matrices that a warp multiplies together, with ordinary arithmetic.
//
// A lane holds a run of one row of the accumulator, that whole row of the left matrix, and one whole column of the
// right matrix. So a product only has to fetch columns.
#pragma once

#include <cuda_bf16.h>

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
// How an element is stored, and the number that it stands for in a product.
template <class T, class Number> struct Plain {
    typedef T Stored;
    static __LW_DEVICE Number value(T x) { return Number(x); }
};
template <class T> struct Element : Plain<T, float> {};
template <> struct Element<double> : Plain<double, double> {};
template <> struct Element<int> : Plain<int, int> {};
template <> struct Element<signed char> : Plain<signed char, int> {};
template <> struct Element<unsigned char> : Plain<unsigned char, int> {};
template <> struct Element<precision::tf32> {
    typedef float Stored;
    static __LW_DEVICE float value(float x) { return __uint_as_float(__float_as_uint(x) & ~0x1fffu); }
};
}  // namespace detail

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    typedef typename detail::Element<T>::Stored element_type, storage_element_type;
    static constexpr int run = M * N / 32, num_elements = __is_same(Use, accumulator) ? run : K;
    static constexpr int num_storage_elements = num_elements;
    element_type x[num_elements];

    // Where in memory this lane's element `i` is.
    static __LW_DEVICE size_t place(int i, size_t stride, bool by_columns) {
        const unsigned first = __lw_lane() * run;
        const unsigned row = __is_same(Use, matrix_b) ? i : first / N;
        const unsigned column =
            __is_same(Use, matrix_a) ? i : __is_same(Use, matrix_b) ? __lw_lane() % N : first % N + i;
        return by_columns ? column * stride + row : row * stride + column;
    }
};

template <class Fragment> __LW_DEVICE void fill_fragment(Fragment &f, const typename Fragment::element_type &value) {
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; i++) f.x[i] = value;
}

template <class Fragment>
__LW_DEVICE void load_matrix_sync(Fragment &f, const typename Fragment::element_type *from, unsigned stride,
                                  layout_t layout) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Fragment::num_elements; i++) f.x[i] = from[f.place(i, stride, layout == mem_col_major)];
    __syncwarp();
}

template <class Use, int M, int N, int K, class T, class Layout>
__LW_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &f,
                                  const typename detail::Element<T>::Stored *from, unsigned stride) {
    static_assert(!__is_same(Use, accumulator), "loading an accumulator needs a layout");
    load_matrix_sync(f, from, stride, __is_same(Layout, col_major) ? mem_col_major : mem_row_major);
}

template <int M, int N, int K, class T>
__LW_DEVICE void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &f, unsigned stride,
                                   layout_t layout) {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < f.num_elements; i++) to[f.place(i, stride, layout == mem_col_major)] = f.x[i];
    __syncwarp();
}

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__LW_DEVICE void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                          const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                          const fragment<accumulator, M, N, K, C> &c) {
    typedef detail::Element<T> Factor;
#pragma unroll
    for (int i = 0; i < d.num_elements; i++) {
        const auto column = __lw::shuffle(~0u, b, __lw_lane() * d.run % N + i);
        auto sum = detail::Element<C>::value(c.x[i]);
#pragma unroll
        for (int k = 0; k < K; k++) sum += Factor::value(a.x[k]) * Factor::value(column.x[k]);
        d.x[i] = D(sum);
    }
}

}  // namespace wmma
}  // namespace nvcuda
