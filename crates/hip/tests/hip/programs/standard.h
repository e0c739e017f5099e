// What must hold of the standard headers, whoever supplies them.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#define HOLDS(...) static_assert(__VA_ARGS__, "")
#define SAME(...) HOLDS(std::is_same<__VA_ARGS__>::value)

template <class T> using Limits = std::numeric_limits<T>;
HOLDS(Limits<int>::min() == INT_MIN && Limits<const short>::max() == INT16_MAX && Limits<bool>::max());
HOLDS(Limits<std::uint64_t>::max() == ULLONG_MAX && Limits<long>::lowest() == INT64_MIN && Limits<unsigned>::is_modulo);
HOLDS(Limits<long>::digits10 == 18 && Limits<std::uint8_t>::digits == 8 && !Limits<int *>::is_specialized);
HOLDS(Limits<float>::lowest() == -FLT_MAX && Limits<double>::epsilon() == 1. / (1ull << 52) && DBL_MANT_DIG == 53);
HOLDS(Limits<float>::infinity() == INFINITY && Limits<float>::is_signed && Limits<double>::max_digits10 == 17);
HOLDS(sizeof(std::int_fast16_t) == 8 && alignof(std::max_align_t) == 16 && UINT32_C(1) << 31 == 2147483648);

HOLDS(std::get<1>(std::make_tuple(1, 2.5)) == 2.5 && std::tuple<long, int>(1, 2) < std::make_tuple(1, 3));
SAME(std::tuple_element<1, std::tuple<int, char &>>::type, char &);

enum class Small : char {};
struct Base { int member; };
struct Derived : Base { Derived(const Derived &); };
SAME(std::int64_t, long);
SAME(std::make_unsigned<const int>::type, const unsigned);
SAME(std::decay<const char (&)[2]>::type, const char *);
SAME(std::common_type<char, long, float>::type, float);
SAME(std::underlying_type<Small>::type, char);
SAME(std::conditional<std::is_base_of<Base, Derived>::value, int, void>::type, int);
HOLDS(std::is_trivially_copy_constructible<Base>::value && !std::is_nothrow_move_constructible<Derived>::value);
HOLDS(std::extent<int[2][3], 1>::value == 3 && !std::is_convertible<Small, int>::value && offsetof(Base, member) == 0);

#if __cplusplus >= 201703L
SAME(std::invoke_result_t<int Base::*, const Derived &>, const int &);
SAME(std::make_index_sequence<2>, std::index_sequence<0, 1>);
HOLDS(std::is_invocable_r_v<long, int (*)(int), char> && !std::is_invocable_v<int (*)(int), Base>);
HOLDS(!std::is_nothrow_invocable_v<void (*)()> && std::disjunction_v<std::true_type, void>);
HOLDS(std::to_integer<int>(~std::byte{1} << 4) == 0xe0 && std::clamp(9, 1, 3) == 3 && std::max({1, 7, 2}) == 7);
HOLDS(std::pair(1, 2) < std::pair(1, 3) && std::get<1>(std::array{4, 5}) == 5);
constexpr int swapped_digits() {
    auto [tens, ones] = std::make_pair(1, 2);
    return 10 * std::exchange(ones, 0) + tens + ones;
}
HOLDS(swapped_digits() == 21);
#endif

#if __cplusplus >= 202002L
HOLDS(std::bit_cast<unsigned>(1.f) == 0x3f800000 && std::bit_ceil(5u) == 8 && std::countl_zero(std::uint8_t(0)) == 8);
HOLDS(std::rotl(std::uint8_t(0x81), 1) == 3 && std::rotr(1u, 1) == 1u << 31 && std::array{1, 2} != std::array{1, 3});
#endif

#ifdef __HIPCC_RTC__
extern "C" __global__ void compute(int *out) {
    std::array<int, 3> values = {{1, 2, *out}};
    std::swap(values[0], values.back());
    for (int factor : {2, 3}) values[1] *= factor;
    assert(values.size() == 3);
#ifdef __HIPCC_RTC__
    int first, seen = 6;
    std::tie(first, std::ignore) = std::make_tuple(values[2], 0);
    std::atomic<int> count{4};
    std::atomic<int *> place{out};
    assert(first == 1 && count++ == 4 && !count.compare_exchange_strong(seen, 9) && seen == 5 && (count |= 2) == 7);
    assert(++place == out + 1 && count.exchange(1, std::memory_order_relaxed) == 7 && count == 1);
#endif
    *out = std::max(values[0], values[1]) + std::sqrt(16.f * values[2]) + std::abs(-100);
}
#endif
