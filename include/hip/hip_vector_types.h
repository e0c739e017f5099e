/* `float4` and its kin, and `dim3`. A vector of 1, 2 or 4 is aligned to its size, and one of 3 to its element. */
#pragma once

#include <hip/hip_common.h>

#ifdef __cplusplus
#include <lanewise/traits.h>

namespace __lw {
template <class _Tp, unsigned _Np> struct Components;
#define __LW_COMPONENTS(N, alignment, ...) \
    template <class _Tp> struct __LW_MAY_ALIAS __align__(alignment * sizeof(_Tp)) Components<_Tp, N> { _Tp __VA_ARGS__; };
__LW_COMPONENTS(1, 1, x)
__LW_COMPONENTS(2, 2, x, y)
__LW_COMPONENTS(3, 1, x, y, z)
__LW_COMPONENTS(4, 4, x, y, z, w)
#undef __LW_COMPONENTS

// Applies `f` to each pair of components. Naming them, with no loop or index, keeps vectors in registers.
template <class _Rp, class _Fp, class _Tp, class _Up>
__LW_BOTH constexpr _Rp zip(_Fp f, const Components<_Tp, 1> &a, const Components<_Up, 1> &b) {
    return _Rp(f(a.x, b.x));
}
template <class _Rp, class _Fp, class _Tp, class _Up>
__LW_BOTH constexpr _Rp zip(_Fp f, const Components<_Tp, 2> &a, const Components<_Up, 2> &b) {
    return _Rp(f(a.x, b.x), f(a.y, b.y));
}
template <class _Rp, class _Fp, class _Tp, class _Up>
__LW_BOTH constexpr _Rp zip(_Fp f, const Components<_Tp, 3> &a, const Components<_Up, 3> &b) {
    return _Rp(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z));
}
template <class _Rp, class _Fp, class _Tp, class _Up>
__LW_BOTH constexpr _Rp zip(_Fp f, const Components<_Tp, 4> &a, const Components<_Up, 4> &b) {
    return _Rp(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w));
}

#define __LW_FUNCTOR(Name, result) \
    struct Name { \
        template <class _Tp> __LW_BOTH constexpr _Tp operator()(_Tp a, _Tp b) const { return (void)b, _Tp(result); } \
    };
__LW_FUNCTOR(First, a)
__LW_FUNCTOR(Negate, -a)
__LW_FUNCTOR(Invert, ~a)
__LW_FUNCTOR(Equal, a == b)

struct All {
    bool hold;
    __LW_BOTH constexpr All(bool x, bool y = true, bool z = true, bool w = true) : hold(x && y && z && w) {}
};

template <class _Tp> __LW_BOTH constexpr Components<_Tp, 1> repeat(_Tp v, Components<_Tp, 1> *) { return {v}; }
template <class _Tp> __LW_BOTH constexpr Components<_Tp, 2> repeat(_Tp v, Components<_Tp, 2> *) { return {v, v}; }
template <class _Tp> __LW_BOTH constexpr Components<_Tp, 3> repeat(_Tp v, Components<_Tp, 3> *) { return {v, v, v}; }
template <class _Tp> __LW_BOTH constexpr Components<_Tp, 4> repeat(_Tp v, Components<_Tp, 4> *) { return {v, v, v, v}; }
}  // namespace __lw

template <class _Tp, unsigned _Np> struct __LW_MAY_ALIAS HIP_vector_type : __lw::Components<_Tp, _Np> {
    typedef _Tp value_type;

    HIP_vector_type() = default;
    /// Every component gets `value`.
    template <class _Up, class = __lw::IfConverts<_Up, _Tp, typename __lw::If<(_Np > 1 && sizeof(_Up))>::type>>
    __LW_BOTH constexpr explicit HIP_vector_type(_Up value)
        : __lw::Components<_Tp, _Np>(__lw::repeat(_Tp(value), (__lw::Components<_Tp, _Np> *)nullptr)) {}
    template <class... _Up, class = typename __lw::If<sizeof...(_Up) == _Np>::type,
              class = decltype(__lw::Components<_Tp, _Np>{_Tp(__lw::value_of<_Up>())...})>
    __LW_BOTH constexpr HIP_vector_type(_Up... values) : __lw::Components<_Tp, _Np>{_Tp(values)...} {}
    template <class _Up>
    __LW_BOTH constexpr explicit HIP_vector_type(const HIP_vector_type<_Up, _Np> &other)
        : HIP_vector_type(__lw::zip<HIP_vector_type>(__lw::First(), other, other)) {}

    __LW_BOTH _Tp &operator[](size_t index) { return reinterpret_cast<_Tp *>(this)[index]; }
    __LW_BOTH const _Tp &operator[](size_t index) const { return reinterpret_cast<const _Tp *>(this)[index]; }
};

// The operators are templates, so that a program's own, written for one vector type, are preferred to them.
#define __LW_VECTOR HIP_vector_type<_Tp, _Np>
#define __LW_OPERATOR(Name, op) \
    namespace __lw { __LW_FUNCTOR(Name, a op b) } \
    template <class _Tp, unsigned _Np> \
    __LW_BOTH constexpr __LW_VECTOR operator op(const __LW_VECTOR &a, const __LW_VECTOR &b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), a, b); \
    } \
    template <class _Tp, unsigned _Np, class _Up> \
    __LW_BOTH constexpr __lw::IfConverts<_Up, _Tp, __LW_VECTOR> operator op(const __LW_VECTOR &a, _Up b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), a, __LW_VECTOR(b)); \
    } \
    template <class _Tp, unsigned _Np, class _Up> \
    __LW_BOTH constexpr __lw::IfConverts<_Up, _Tp, __LW_VECTOR> operator op(_Up a, const __LW_VECTOR &b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), __LW_VECTOR(a), b); \
    } \
    template <class _Tp, unsigned _Np> __LW_BOTH __LW_VECTOR &operator op##=(__LW_VECTOR &a, const __LW_VECTOR &b) { \
        return a = __lw::zip<__LW_VECTOR>(__lw::Name(), a, b); \
    } \
    template <class _Tp, unsigned _Np, class _Up> \
    __LW_BOTH __lw::IfConverts<_Up, _Tp, __LW_VECTOR &> operator op##=(__LW_VECTOR &a, _Up b) { \
        return a = __lw::zip<__LW_VECTOR>(__lw::Name(), a, __LW_VECTOR(b)); \
    }
__LW_OPERATOR(Add, +)
__LW_OPERATOR(Subtract, -)
__LW_OPERATOR(Multiply, *)
__LW_OPERATOR(Divide, /)
__LW_OPERATOR(Remainder, %)
__LW_OPERATOR(And, &)
__LW_OPERATOR(Or, |)
__LW_OPERATOR(Xor, ^)
__LW_OPERATOR(ShiftLeft, <<)
__LW_OPERATOR(ShiftRight, >>)

#define __LW_FOR_VECTORS template <class _Tp, unsigned _Np> __LW_BOTH
__LW_FOR_VECTORS constexpr __LW_VECTOR operator+(const __LW_VECTOR &a) { return a; }
__LW_FOR_VECTORS constexpr __LW_VECTOR operator-(const __LW_VECTOR &a) {
    return __lw::zip<__LW_VECTOR>(__lw::Negate(), a, a);
}
__LW_FOR_VECTORS constexpr __LW_VECTOR operator~(const __LW_VECTOR &a) {
    return __lw::zip<__LW_VECTOR>(__lw::Invert(), a, a);
}
__LW_FOR_VECTORS __LW_VECTOR &operator++(__LW_VECTOR &a) { return a += _Tp(1); }
__LW_FOR_VECTORS __LW_VECTOR &operator--(__LW_VECTOR &a) { return a -= _Tp(1); }
__LW_FOR_VECTORS __LW_VECTOR operator++(__LW_VECTOR &a, int) { __LW_VECTOR old = a; return ++a, old; }
__LW_FOR_VECTORS __LW_VECTOR operator--(__LW_VECTOR &a, int) { __LW_VECTOR old = a; return --a, old; }
__LW_FOR_VECTORS constexpr bool operator==(const __LW_VECTOR &a, const __LW_VECTOR &b) {
    return __lw::zip<__lw::All>(__lw::Equal(), a, b).hold;
}
__LW_FOR_VECTORS constexpr bool operator!=(const __LW_VECTOR &a, const __LW_VECTOR &b) { return !(a == b); }
template <class _Tp, unsigned _Np, class _Up>
__LW_BOTH constexpr __lw::IfConverts<_Up, _Tp, bool> operator==(const __LW_VECTOR &a, _Up b) { return a == __LW_VECTOR(b); }
template <class _Tp, unsigned _Np, class _Up>
__LW_BOTH constexpr __lw::IfConverts<_Up, _Tp, bool> operator!=(const __LW_VECTOR &a, _Up b) { return a != __LW_VECTOR(b); }
#undef __LW_FOR_VECTORS
#undef __LW_OPERATOR
#undef __LW_FUNCTOR
#undef __LW_VECTOR

#define __LW_VECTOR_TYPE(name, T, N, alignment, parameters, ...) \
    typedef HIP_vector_type<T, N> name##N; \
    __LW_BOTH constexpr name##N make_##name##N parameters { return name##N(__VA_ARGS__); }
#else
#define __LW_VECTOR_TYPE(name, T, N, alignment, parameters, ...) \
    typedef struct __LW_MAY_ALIAS __align__(alignment * sizeof(T)) { T __VA_ARGS__; } name##N; \
    __LW_BOTH name##N make_##name##N parameters { return (name##N){__VA_ARGS__}; }
#endif

#define __LW_VECTOR_TYPES(name, T) \
    __LW_VECTOR_TYPE(name, T, 1, 1, (T x), x) \
    __LW_VECTOR_TYPE(name, T, 2, 2, (T x, T y), x, y) \
    __LW_VECTOR_TYPE(name, T, 3, 1, (T x, T y, T z), x, y, z) \
    __LW_VECTOR_TYPE(name, T, 4, 4, (T x, T y, T z, T w), x, y, z, w)
__LW_VECTOR_TYPES(char, char)
__LW_VECTOR_TYPES(uchar, unsigned char)
__LW_VECTOR_TYPES(short, short)
__LW_VECTOR_TYPES(ushort, unsigned short)
__LW_VECTOR_TYPES(int, int)
__LW_VECTOR_TYPES(uint, unsigned)
__LW_VECTOR_TYPES(long, long)
__LW_VECTOR_TYPES(ulong, unsigned long)
__LW_VECTOR_TYPES(longlong, long long)
__LW_VECTOR_TYPES(ulonglong, unsigned long long)
__LW_VECTOR_TYPES(float, float)
__LW_VECTOR_TYPES(double, double)
#undef __LW_VECTOR_TYPES
#undef __LW_VECTOR_TYPE

typedef struct dim3 {
    uint32_t x, y, z;
#ifdef __cplusplus
    __LW_BOTH constexpr dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1)
        : x(width), y(height), z(depth) {}
    __LW_BOTH constexpr dim3(const __lw::Components<unsigned, 3> &size) : x(size.x), y(size.y), z(size.z) {}
#endif
} dim3;
