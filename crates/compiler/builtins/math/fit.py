"""Derives the polynomials and split constants of the maths library: `python3 fit.py > coefficients.h`. Needs mpmath.

Each polynomial is the minimax fit, by Remez's exchange, of the error that it causes in its function's result.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import mpmath as m  # type: ignore

m.mp.prec = 300
Real = Any
Function = Callable[[Real], Real]


@dataclass
class Fit:
    """P(x) approximates `value` on `span`; an error of 1 in P is a relative error of `weight` in the result."""

    name: str
    meaning: str
    terms: tuple[int, int]  # for float and double; 0 if that type has no use for it
    span: tuple[Real, Real]
    value: Function
    weight: Function


def odd(name: str, meaning: str, terms: tuple[int, int], f: Function, end: Real) -> Fit:
    """f(x) = x + x^3 P(x^2)."""
    return Fit(name, meaning, terms, (0, end**2), lambda z: (f(z**0.5) / z**0.5 - 1) / z, lambda z: z**1.5 / f(z**0.5))


def above_one(name: str, meaning: str, terms: tuple[int, int], f: Function, end: Real) -> Fit:
    """f(x) = 1 + x P(x)."""
    return Fit(name, meaning, terms, (-end, end), lambda x: (f(x) - 1) / x, lambda x: abs(x) / f(x))


def above_zero(name: str, meaning: str, terms: tuple[int, int], f: Function, span: tuple[Real, Real]) -> Fit:
    """f(x) = x P(x)."""
    return Fit(name, meaning, terms, span, lambda x: f(x) / x, lambda x: x / f(x))


def above_x(name: str, meaning: str, terms: tuple[int, int], f: Function, span: tuple[Real, Real]) -> Fit:
    """f(x) = x + x^2 P(x)."""
    return Fit(name, meaning, terms, span, lambda x: (f(x) - x) / x**2, lambda x: x**2 / abs(f(x)))


def relative(name: str, meaning: str, terms: tuple[int, int], f: Function, span: tuple[Real, Real]) -> Fit:
    """f(x) = P(x)."""
    return Fit(name, meaning, terms, span, f, lambda x: 1 / f(x))


def erf(terms: tuple[int, int], end: Real) -> Fit:
    return Fit(
        "ERF",
        "erfc(x) = (1 + x P(x) / 16)^-16",
        terms,
        (0, end),
        lambda x: 16 * (m.erfc(x) ** (-1 / m.mpf(16)) - 1) / x,
        lambda x: x * m.erfc(x) ** (17 / m.mpf(16)) / m.erf(x),
    )


def erfc(terms: tuple[int, int], end: Real) -> Fit:
    def scaled(t: Real) -> Real:
        x = 3 * (1 + t) / (1 - t)
        return m.erfc(x) * m.exp(x * x) * (x + 0.5)

    meaning = "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 1/2)"
    return relative("ERFC", meaning, terms, scaled, (-1, (end - 3) / m.mpf(end + 3)))


def stirling(t: Real) -> Real:
    x = 1 / t
    return m.exp(m.loggamma(x) - (x - 0.5) * m.log(x) + x)


def atanh_rest(z: Real) -> Real:
    return m.atanh(z**0.5) / z**0.5 - 1


LN2 = m.log(2)
MANTISSA = (m.sqrt(0.5) - 1, m.sqrt(2) - 1)
S_SQUARED = (0, (3 - m.sqrt(8)) ** 2)
FITS = [
    above_one("EXP", "exp(x) = 1 + x P(x)", (5, 11), m.exp, LN2 / 2),
    above_one("EXP2", "2^x = 1 + x P(x)", (5, 11), lambda x: 2**x, m.mpf(0.5)),
    above_one("EXP10", "10^x = 1 + x P(x)", (6, 11), lambda x: 10**x, m.log10(2) / 2),
    above_x("EXPM1", "exp(x) - 1 = x + x^2 P(x)", (5, 11), m.expm1, (-LN2 / 2, LN2 / 2)),
    odd("SINH", "sinh(x) = x + x^3 P(x^2)", (3, 7), m.sinh, m.mpf(1)),
    above_x("LOG", "log(1 + x) = x + x^2 P(x)", (8, 0), m.log1p, MANTISSA),
    above_zero("LOG2", "log2(1 + x) = x P(x)", (9, 0), lambda x: m.log1p(x) / LN2, MANTISSA),
    above_zero("LOG10", "log10(1 + x) = x P(x)", (9, 0), lambda x: m.log1p(x) / m.log(10), MANTISSA),
    Fit("ATANH", "2 atanh(s) = 2s + s^3 P(s^2)", (3, 7), S_SQUARED, lambda z: 2 * atanh_rest(z) / z, lambda z: z / 2),
    Fit(
        "ATANH_FINE",
        "3 atanh(s) = 3s + s^3 + s^5 P(s^2)",
        (3, 7),
        S_SQUARED,
        lambda z: (3 * atanh_rest(z) - z) / z**2,
        lambda z: z**2 / 3,
    ),
    odd("SIN", "sin(x) = x + x^3 P(x^2), a little past pi/2", (4, 0), m.sin, m.pi / 2 * 1.07),
    odd("SIN", "sin(x) = x + x^3 P(x^2), to pi/2", (0, 8), m.sin, m.pi / 2),
    odd("SIN_OCTANT", "sin(x) = x + x^3 P(x^2), a little past pi/4", (3, 0), m.sin, m.pi / 4 * 1.13),
    odd("SIN_OCTANT", "sin(x) = x + x^3 P(x^2), to pi/4", (0, 6), m.sin, m.pi / 4),
    *(
        Fit(
            "COS_OCTANT",
            "cos(x) = 1 + x^2 P(x^2)",
            terms,
            (0, end**2),
            lambda z: (m.cos(z**0.5) - 1) / z,
            lambda z: z / m.cos(z**0.5),
        )
        for terms, end in [((4, 0), m.pi / 4 * 1.13), ((0, 7), m.pi / 4)]
    ),
    relative("SINPI", "sin(pi x) = x P(x^2)", (5, 0), lambda z: m.sinpi(z**0.5) / z**0.5, (0, 0.25)),
    odd("ATAN", "atan(x) = x + x^3 P(x^2)", (8, 19), m.atan, m.mpf(1)),
    odd("ASIN", "asin(x) = x + x^3 P(x^2)", (5, 12), m.asin, m.mpf(0.5)),
    erf((8, 0), 4),
    erf((0, 21), 6),
    erfc((10, 0), 10.5),
    erfc((0, 23), 27.5),
    above_one("RGAMMA", "1 / gamma(1 + x) = 1 + x P(x)", (0, 15), lambda x: m.rgamma(1 + x), m.mpf(0.5)),
    relative("STIRLING", "gamma(x) = x^(x - 1/2) exp(-x) P(1 / x)", (0, 8), stirling, (0, 1 / m.mpf(24))),
]


def remez(fit: Fit, terms: int) -> tuple[list[Real], Real]:
    """The coefficients, lowest first, and the largest relative error."""
    low, high = map(m.mpf, fit.span)
    count = 60 * terms
    grid = [(low + high) / 2 - (high - low) / 2 * m.cospi((i + m.mpf(0.5)) / count) for i in range(count)]
    values, weights = [fit.value(x) for x in grid], [fit.weight(x) for x in grid]
    points = [int((k + 0.6) * count / (terms + 1)) for k in range(terms + 1)]
    for _ in range(20):
        rows = [[grid[i] ** p for p in range(terms)] + [(-1) ** k / weights[i]] for k, i in enumerate(points)]
        *coefficients, _ = m.lu_solve(rows, [values[i] for i in points])
        errors = [(m.polyval(coefficients[::-1], x) - v) * w for x, v, w in zip(grid, values, weights, strict=True)]
        runs = groupby(enumerate(errors), key=lambda point: point[1] > 0)
        peaks = [max(run, key=lambda point: abs(point[1]))[0] for _, run in runs]
        while len(peaks) > terms + 1:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if peaks == points:
            break
        points = peaks
    return coefficients, max(map(abs, errors))


def rounded(x: Real, bits: int) -> Real:
    with m.workprec(bits):
        return +x


def table(name: str, values: list[Real], digits: int) -> str:
    literals = [float(rounded(x, digits)).hex().replace("0000000p", "p") for x in values]
    body = textwrap.fill(
        ", ".join(literals), 116, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )
    return f"static constant real {name}[] = {{\n{body}}};"


def parts(name: str, meaning: str, x: Real, widths: list[int]) -> str:
    """`x` as a sum of numbers with so many significant bits."""
    pieces: list[Real] = []
    for width in widths:
        pieces.append(rounded(x - sum(pieces), width))
    return f"// {meaning}, in parts of {', '.join(map(str, widths))} bits\n{table(name, pieces, widths[-1])}"


def main() -> None:
    print("// Written by fit.py. Coefficients are lowest first; each error is relative, and before rounding.")
    for index, (digits, exponent_bits) in enumerate([(24, 9), (53, 12)]):
        print("\n#else" if index else "\n#if BITS == 32")
        for fit in FITS:
            if fit.terms[index]:
                coefficients, error = remez(fit, fit.terms[index])
                print(f"// {fit.meaning}; error 2^{float(m.log(error, 2)):.1f}")
                print(table(fit.name, coefficients, digits))
        print(parts("LN_2", "log(2)", LN2, [digits - exponent_bits, digits]))
        print(parts("LOG10_2", "log10(2)", m.log10(2), [digits - exponent_bits, digits]))
        print(parts("ATANH_TO_LOG2", "2 / (3 log(2))", 2 / (3 * LN2), [digits] * 2))
        print(parts("PI_PARTS", "pi", m.pi, [digits] * 3))
    print("#endif\n")
    print(parts("PI_SHORT_PARTS", "pi", m.pi, [30, 30, 30, 53]).replace("real", "double"))
    with m.workprec(1400):
        bits = int(2 / m.pi * 2 ** (64 * 19))
    words = ", ".join(f"{bits >> 64 * i & 2**64 - 1:#018x}" for i in reversed(range(20)))
    print("// 2 / pi, with the point after the first word")
    print(f"static constant ulong TWO_OVER_PI[] = {{\n{textwrap.indent(textwrap.fill(words, 112), '    ')}}};")


if __name__ == "__main__":
    main()
