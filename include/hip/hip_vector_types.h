/* `float4` and its kin, and `dim3`. A vector of 1, 2 or 4 is aligned to its size, and one of 3 to its element. */
#pragma once

#include <hip/hip_common.h>

#ifdef __cplusplus
#include <lanewise/traits.h>

namespace __lw {
template <class T, unsigned N> struct Components;
#define __LW_COMPONENTS(N, alignment, ...) \
    template <class T> struct __LW_MAY_ALIAS __align__(alignment * sizeof(T)) Components<T, N> { T __VA_ARGS__; };
__LW_COMPONENTS(1, 1, x)
__LW_COMPONENTS(2, 2, x, y)
__LW_COMPONENTS(3, 1, x, y, z)
__LW_COMPONENTS(4, 4, x, y, z, w)
#undef __LW_COMPONENTS

// Applies `f` to each pair of components. Naming them, with no loop or index, keeps vectors in registers.
template <class R, class F, class T, class U>
__LW_BOTH constexpr R zip(F f, const Components<T, 1> &a, const Components<U, 1> &b) {
    return R(f(a.x, b.x));
}
template <class R, class F, class T, class U>
__LW_BOTH constexpr R zip(F f, const Components<T, 2> &a, const Components<U, 2> &b) {
    return R(f(a.x, b.x), f(a.y, b.y));
}
template <class R, class F, class T, class U>
__LW_BOTH constexpr R zip(F f, const Components<T, 3> &a, const Components<U, 3> &b) {
    return R(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z));
}
template <class R, class F, class T, class U>
__LW_BOTH constexpr R zip(F f, const Components<T, 4> &a, const Components<U, 4> &b) {
    return R(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w));
}

#define __LW_FUNCTOR(Name, result) \
    struct Name { \
        template <class T> __LW_BOTH constexpr T operator()(T a, T b) const { return (void)b, T(result); } \
    };
__LW_FUNCTOR(First, a)
__LW_FUNCTOR(Negate, -a)
__LW_FUNCTOR(Invert, ~a)
__LW_FUNCTOR(Equal, a == b)

struct All {
    bool hold;
    __LW_BOTH constexpr All(bool x, bool y = true, bool z = true, bool w = true) : hold(x && y && z && w) {}
};

template <class T> __LW_BOTH constexpr Components<T, 1> repeat(T v, Components<T, 1> *) { return {v}; }
template <class T> __LW_BOTH constexpr Components<T, 2> repeat(T v, Components<T, 2> *) { return {v, v}; }
template <class T> __LW_BOTH constexpr Components<T, 3> repeat(T v, Components<T, 3> *) { return {v, v, v}; }
template <class T> __LW_BOTH constexpr Components<T, 4> repeat(T v, Components<T, 4> *) { return {v, v, v, v}; }
}  // namespace __lw

template <class T, unsigned N> struct __LW_MAY_ALIAS HIP_vector_type : __lw::Components<T, N> {
    typedef T value_type;

    HIP_vector_type() = default;
    /// Every component gets `value`.
    template <class U, class = __lw::IfConverts<U, T, typename __lw::If<(N > 1 && sizeof(U))>::type>>
    __LW_BOTH constexpr explicit HIP_vector_type(U value)
        : __lw::Components<T, N>(__lw::repeat(T(value), (__lw::Components<T, N> *)nullptr)) {}
    template <class... U, class = typename __lw::If<sizeof...(U) == N>::type,
              class = decltype(__lw::Components<T, N>{T(__lw::value_of<U>())...})>
    __LW_BOTH constexpr HIP_vector_type(U... values) : __lw::Components<T, N>{T(values)...} {}
    template <class U>
    __LW_BOTH constexpr explicit HIP_vector_type(const HIP_vector_type<U, N> &other)
        : HIP_vector_type(__lw::zip<HIP_vector_type>(__lw::First(), other, other)) {}

    __LW_BOTH T &operator[](size_t index) { return reinterpret_cast<T *>(this)[index]; }
    __LW_BOTH const T &operator[](size_t index) const { return reinterpret_cast<const T *>(this)[index]; }
};

// The operators are templates, so that a program's own, written for one vector type, are preferred to them.
#define __LW_VECTOR HIP_vector_type<T, N>
#define __LW_OPERATOR(Name, op) \
    namespace __lw { __LW_FUNCTOR(Name, a op b) } \
    template <class T, unsigned N> \
    __LW_BOTH constexpr __LW_VECTOR operator op(const __LW_VECTOR &a, const __LW_VECTOR &b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), a, b); \
    } \
    template <class T, unsigned N, class U> \
    __LW_BOTH constexpr __lw::IfConverts<U, T, __LW_VECTOR> operator op(const __LW_VECTOR &a, U b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), a, __LW_VECTOR(b)); \
    } \
    template <class T, unsigned N, class U> \
    __LW_BOTH constexpr __lw::IfConverts<U, T, __LW_VECTOR> operator op(U a, const __LW_VECTOR &b) { \
        return __lw::zip<__LW_VECTOR>(__lw::Name(), __LW_VECTOR(a), b); \
    } \
    template <class T, unsigned N> __LW_BOTH __LW_VECTOR &operator op##=(__LW_VECTOR &a, const __LW_VECTOR &b) { \
        return a = __lw::zip<__LW_VECTOR>(__lw::Name(), a, b); \
    } \
    template <class T, unsigned N, class U> \
    __LW_BOTH __lw::IfConverts<U, T, __LW_VECTOR &> operator op##=(__LW_VECTOR &a, U b) { \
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

#define __LW_FOR_VECTORS template <class T, unsigned N> __LW_BOTH
__LW_FOR_VECTORS constexpr __LW_VECTOR operator+(const __LW_VECTOR &a) { return a; }
__LW_FOR_VECTORS constexpr __LW_VECTOR operator-(const __LW_VECTOR &a) {
    return __lw::zip<__LW_VECTOR>(__lw::Negate(), a, a);
}
__LW_FOR_VECTORS constexpr __LW_VECTOR operator~(const __LW_VECTOR &a) {
    return __lw::zip<__LW_VECTOR>(__lw::Invert(), a, a);
}
__LW_FOR_VECTORS __LW_VECTOR &operator++(__LW_VECTOR &a) { return a += T(1); }
__LW_FOR_VECTORS __LW_VECTOR &operator--(__LW_VECTOR &a) { return a -= T(1); }
__LW_FOR_VECTORS __LW_VECTOR operator++(__LW_VECTOR &a, int) { __LW_VECTOR old = a; return ++a, old; }
__LW_FOR_VECTORS __LW_VECTOR operator--(__LW_VECTOR &a, int) { __LW_VECTOR old = a; return --a, old; }
__LW_FOR_VECTORS constexpr bool operator==(const __LW_VECTOR &a, const __LW_VECTOR &b) {
    return __lw::zip<__lw::All>(__lw::Equal(), a, b).hold;
}
__LW_FOR_VECTORS constexpr bool operator!=(const __LW_VECTOR &a, const __LW_VECTOR &b) { return !(a == b); }
template <class T, unsigned N, class U>
__LW_BOTH constexpr __lw::IfConverts<U, T, bool> operator==(const __LW_VECTOR &a, U b) { return a == __LW_VECTOR(b); }
template <class T, unsigned N, class U>
__LW_BOTH constexpr __lw::IfConverts<U, T, bool> operator!=(const __LW_VECTOR &a, U b) { return a != __LW_VECTOR(b); }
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
