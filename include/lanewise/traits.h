// What overloads need of `<type_traits>`, which must not be included unasked at run time.
#pragma once

#include <lanewise/base.h>

namespace __lw {
template <bool, class _Tp = void> struct If {};
template <class _Tp> struct If<true, _Tp> { typedef _Tp type; };
template <class _Tp> _Tp &&value_of();
// `Result`, if a `From` can be passed where a `To` is wanted.
template <class To> __host__ __device__ void accept(To);
template <class From, class To, class Result = void, class = decltype(accept<To>(value_of<From>()))>
using IfConverts = Result;
}  // namespace __lw
