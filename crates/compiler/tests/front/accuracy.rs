//! Runs the scalar built-ins on seeded inputs and edge cases, with and without `fma`, against `reference.c`.
//!
//! `LANEWISE_TEST_SAMPLES=10000000 cargo test --test front accuracy -- --nocapture` looks harder and prints the errors.

use artifact::target::{CpuLevel, CpuTarget};

use crate::measure::{Case, case};
use crate::request;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOATS: [&str; 3] = ["half", "float", "double"];

fn check(cases: &[Case], levels: &[CpuLevel], samples: u32) {
    crate::measure::check(cases, |source| request(source, "-cl-std=CL3.0"), levels, samples);
}

const WITH_AND_WITHOUT_FMA: &[CpuLevel] = &[CpuLevel::Baseline, CpuLevel::Avx2];

/// Functions that C has under the same name: the arguments, and the limits for half and for the wider types.
#[rustfmt::skip]
const AS_IN_C: &[(&str, &str, f64, f64)] = &[
    ("ceil floor trunc rint round fabs logb", "x", 0.0, 0.0), ("sqrt", "x", 0.5, 0.5), ("cbrt log1p", "x", 2.0, 2.0),
    ("exp exp2 exp10 expm1 log log2 log10", "x", 2.0, 3.0), ("atan atanh tan tanh", "x", 2.0, 5.0),
    ("acos acosh asin asinh cos cosh sin sinh", "x", 2.0, 4.0), ("erf erfc tgamma", "x", 4.0, 16.0),
    ("copysign fmod remainder", "x, y", 0.0, 0.0), ("fdim", "x, y", 0.501, 0.501), ("hypot", "x, y", 2.0, 4.0),
    ("atan2", "x, y", 2.0, 6.0), ("pow", "x, y", 4.0, 16.0), ("fma", "x, y, z", 0.501, 0.501),
];

#[rustfmt::skip]
const OTHERS: &[(&str, &str, f64, f64)] = &[
    ("sincos(x, &w)", "sinl(x)", 2.0, 4.0), ("sincos(x, &w), w", "cosl(x)", 2.0, 4.0),
    ("sinpi(x)", "sinpil(x)", 2.0, 4.0), ("cospi(x)", "cospil(x)", 2.0, 4.0),
    ("tanpi(x)", "sinpil(x) / cospil(x)", 2.0, 6.0), ("asinpi(x)", "asinl(x) / PI", 2.0, 5.0),
    ("acospi(x)", "acosl(x) / PI", 2.0, 5.0), ("atanpi(x)", "atanl(x) / PI", 2.0, 5.0),
    ("atan2pi(x, y)", "atan2l(x, y) / PI", 2.0, 6.0), ("rsqrt(x)", "1 / sqrtl(x)", 1.0, 2.0),
    ("powr(x, y)", "powrl(x, y)", 4.0, 16.0), ("lgamma(x)", "x < 0 ? ANY : lgammal(x)", 4.0, 16.0),
    ("pow(x, y * 256)", "powl(x, round_to(t, y * 256, rintl))", 4.0, 16.0),
    ("pown(x, 3)", "powl(x, 3)", 1.0, 16.0), ("pown(x, 4)", "powl(x, 4)", 1.0, 16.0),
    ("fmax(fmax(fabs(sin(x)), fabs(cos(x))), (T)1)", "1", 0.0, 0.0),
    ("fmax(fmax(fabs(tanh(x)), fabs(erf(x))), (T)1)", "1", 0.0, 0.0),
    ("lgamma_r(x, &n), n", "x != x ? ANY : x > 0 ? 1 : x == floorl(x) ? 0 : copysignl(1, sinpil(x))", 0.0, 0.0),
    ("fmax(x, y)", "x == y ? ANY : fmaxl(x, y)", 0.0, 0.0), ("fmin(x, y)", "x == y ? ANY : fminl(x, y)", 0.0, 0.0),
    ("modf(x, &w)", "modfl(x, &y)", 0.0, 0.0), ("frexp(x, &n)", "frexpl(x, &(int){0})", 0.0, 0.0),
    ("frexp(x, &n), n", "isnormal(x) ? logbl(x) + 1 : 0", 0.0, 0.0),
    ("fract(x, &w)",
     "x != x ? x : isinf(x) || x == 0 ? copysignl(0, x) : fminl(x - floorl(x), 1 - ulp(t, 0.5))", 0.501, 0.501),
    ("remquo(x, y, &n)", "remainderl(x, y)", 0.0, 0.0), ("remquo(x, y, &n), n", "low_quotient(x, y) + 0", 0.0, 0.0),
    ("nextafter(x, y)",
     "x == y ? y : isunordered(x, y) ? NAN : round_to(t, nextafterl(x, y), y > x ? ceill : floorl)", 0.0, 0.0),
    ("distance((T)0, x)", "fabsl(x)", 0.0, 0.0), ("sign(x)", "x != x ? 0 : x == 0 ? x : copysignl(1, x)", 0.0, 0.0),
];

const WITH_AN_INTEGER: &[(&str, &str, f64, f64)] = &[
    ("pown(x, y)", "powl(x, y)", 4.0, 16.0),
    ("pown(x, y % 20)", "powl(x, fmodl(y, 20))", 4.0, 16.0),
    ("rootn(x, y)", "rootnl(x, y)", 4.0, 16.0),
    ("ldexp(x, y)", "ldexpl(x, fminl(fmaxl(y, -9999), 9999))", 0.5, 0.5),
];

#[test]
fn maths_is_within_the_limits_of_the_specification() {
    let mut cases = Vec::new();
    for ty in FLOATS {
        let limit = |half, wider| if ty == "half" { half } else { wider };
        for &(names, args, half, wider) in AS_IN_C {
            let as_in_c =
                |name| case([ty; 3], format!("{name}({args})"), format!("{name}l({args})"), limit(half, wider));
            cases.extend(names.split(' ').map(as_in_c));
        }
        for (table, second) in [(OTHERS, ty), (WITH_AN_INTEGER, "int")] {
            cases.extend(
                table
                    .iter()
                    .map(|&(call, expected, half, wider)| case([ty, second, ty], call, expected, limit(half, wider))),
            );
        }
        for halves in [-31, -14, -6, -5, -4, -3, -2, -1, 1, 2, 3, 5, 6, 8, 14, 15, 24, 30, 31] {
            let (y, ulps) = (f64::from(halves) / 2.0, limit(1.0, 2.5));
            cases.push(case([ty; 3], format!("pow(x, (T){y})"), format!("powl(x, {y})"), ulps));
        }
        let (vector, length) = (format!("({ty}3)(x, y, z)"), "sqrtl(x * x + y * y + z * z)");
        cases.push(case([ty; 3], format!("length({vector})"), length, 2.75));
        cases.push(case(
            [ty; 3],
            format!("normalize({vector}).x"),
            format!("isnormal({length}) ? x / {length} : ANY"),
            5.0,
        ));
    }
    check(&cases, &[CpuLevel::Baseline, CpuLevel::Avx2, CpuLevel::Avx512], 4000);
}

#[test]
fn cheaper_forms_keep_their_stated_accuracy() {
    let mut cases = Vec::new();
    for name in ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "sqrt"] {
        cases.push(case(["float"; 3], format!("half_{name}(x)"), format!("{name}l(x)"), 128.0));
    }
    for name in ["sin", "cos"] {
        let expected = format!("fabsl(x) < 8 ? {name}l(x) + 3 : ANY");
        cases.push(case(["float"; 3], format!("native_{name}(x) + 3"), expected, 4.0));
    }
    for name in ["exp", "exp2", "exp10"] {
        let expected = format!("x == -INFINITY || fabsl(log2l({name}l(x))) < 125 ? {name}l(x) : ANY");
        cases.push(case(["float"; 3], format!("native_{name}(x)"), expected, 128.0));
    }
    cases.push(case(["float"; 3], "half_powr(x, y)", "powrl(x, y)", 8192.0));
    check(&cases, WITH_AND_WITHOUT_FMA, 4000);
}

#[test]
fn conversions_round_and_saturate() {
    let mut cases = Vec::new();
    for from in INTEGERS.into_iter().chain(FLOATS) {
        for (suffix, round) in [("_rte", "rintl"), ("_rtz", "truncl"), ("_rtp", "ceill"), ("_rtn", "floorl")] {
            let mut add = |to, sat, expected| {
                cases.push(case([from, from, to], format!("convert_{to}{sat}{suffix}(x)"), expected, 0.0))
            };
            FLOATS.into_iter().for_each(|to| add(to, "", format!("round_to(t, x, {round})")));
            for to in INTEGERS.into_iter().filter(|_| FLOATS.contains(&from) || suffix == "_rtz") {
                add(to, "_sat", format!("saturate(t, {round}(x))"));
                add(to, "", format!("if_it_fits(t, {round}(x))"));
            }
        }
    }
    check(&cases, &[CpuTarget::host().level], 1000);
}

#[test]
fn integer_functions_are_exact() {
    const FUNCTIONS: &[(&str, &str)] = &[
        ("abs_diff(x, y)", "wrap(t, fabsl(x - y))"),
        ("abs(x)", "wrap(t, fabsl(x))"),
        ("add_sat(x, y)", "saturate(t, x + y)"),
        ("sub_sat(x, y)", "saturate(t, x - y)"),
        ("hadd(x, y)", "((__int128)x + (__int128)y) >> 1"),
        ("rhadd(x, y)", "((__int128)x + (__int128)y + 1) >> 1"),
        ("mul_hi(x, y)", "wrap(t, (unsigned __int128)(__int128)x * (__int128)y >> 8 * t.bytes)"),
        ("mad_sat(x, y, z)", "saturate(t, fmal(x, y, z))"),
        ("clz(x)", "x < 0 ? 0 : 8 * t.bytes - (x ? ilogbl(x) + 1 : 0)"),
        ("ctz(x)", "x ? __builtin_ctzl((__int128)x) : 8 * t.bytes"),
        (
            "rotate(x, (T)-1)",
            "wrap(t, (uint64_t)load((Type){t.bytes}, (__int128)x) >> 1 | (__int128)x << (8 * t.bytes - 1))",
        ),
        ("bit_reverse(x)", "wrap(t, __builtin_bitreverse64((__int128)x) >> (64 - 8 * t.bytes))"),
        ("bitfield_insert(x, y, 2, 5)", "wrap(t, (__int128)x & ~124 | (__int128)y << 2 & 124)"),
        ("bitfield_insert(x, y, 0, 8 * sizeof x)", "y"),
        ("bitfield_extract_signed(x, 3, 4)", "wrap(t, (int8_t)((__int128)x << 1) >> 4)"),
        ("bitfield_extract_unsigned(x, 3, 4)", "(__int128)x >> 3 & 15"),
    ];
    let of_type = |ty| FUNCTIONS.iter().map(move |&(call, expected)| case([ty; 3], call, expected, 0.0));
    check(&INTEGERS.into_iter().flat_map(of_type).collect::<Vec<_>>(), &[CpuTarget::host().level], 1000);
}

#[test]
fn derived_vector_overloads_keep_each_element_in_its_place() {
    let mut cases = Vec::new();
    for ty in FLOATS {
        let vector = format!("({ty}3)(z, y, x)");
        let mut add = |call: String, expected| cases.push(case([ty; 3], call, expected, 0.0));
        add(format!("({{ {ty}3 whole; modf({vector}, &whole); whole.z; }})"), "truncl(x)");
        add(format!("({{ int3 e; frexp({vector}, &e); e.y; }})"), "isnormal(y) ? logbl(y) + 1 : 0");
        add(format!("step(y, {vector}).z"), "!(x < y)");
        add(format!("isless({vector}, {vector}.zzy).y"), "-(y < x)");
        add(format!("convert_char3_sat_rtn({vector}).z"), "saturate(t_char, floorl(x)) + 0");
        add(format!("({{ T a[7]; vstore3({vector}, 1, a); vload2(2, a).y; }})"), "x");
        add(
            format!("({{ half a[8]; vstorea_half3_rtp(convert_double3({vector}), 1, a); vload_half(6, a); }})"),
            "round_to(t_half, x, ceill)",
        );
    }
    cases.push(case(["int"; 3], "shuffle2((int2)(z, x), (int2)(y, z), (uint4)(0, 6, 1, 3)).y", "y", 0.0));
    cases.push(case(
        ["uint", "uint", "int"],
        "dot_4x8packed_us_int(x & 255, y)",
        "fmodl(x, 256) * load(t_char, y)",
        0.0,
    ));
    check(&cases, &[CpuTarget::host().level], 200);
}
