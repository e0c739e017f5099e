// What overloads need of `<type_traits>`, which must not be included unasked at run time.
#pragma once

#include <lanewise/base.h>

namespace __lw {
template <bool, class T = void> struct If {};
template <class T> struct If<true, T> { typedef T type; };
template <class T> T &&value_of();
// `Result`, if a `From` can be passed where a `To` is wanted.
template <class To> __host__ __device__ void accept(To);
template <class From, class To, class Result = void, class = decltype(accept<To>(value_of<From>()))>
using IfConverts = Result;
}  // namespace __lw
