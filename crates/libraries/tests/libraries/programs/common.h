// What the test programs share: memory that both sides reach, and matrices of complex doubles to check against.
#pragma once

#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include <cuComplex.h>
#include <cuda_runtime.h>

#define CHECK(...) \
    if (!(__VA_ARGS__)) fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #__VA_ARGS__), _Exit(1)
#define OK(...) CHECK((__VA_ARGS__) == 0 && cudaDeviceSynchronize() == 0)

using Z = std::complex<double>;

template <class T> T *managed(size_t count) {
    T *memory;
    OK(cudaMallocManaged(&memory, (count + 1) * sizeof(T)));
    return (T *)memset((void *)memory, 0, count * sizeof(T));
}

template <class T> Z wide(T x) { return double(x); }
inline Z wide(cuComplex x) { return {x.x, x.y}; }
inline Z wide(cuDoubleComplex x) { return {x.x, x.y}; }
template <class T> T narrow(Z z) { return T(z.real()); }
template <> inline cuComplex narrow(Z z) { return make_cuComplex(z.real(), z.imag()); }
template <> inline cuDoubleComplex narrow(Z z) { return make_cuDoubleComplex(z.real(), z.imag()); }

// Eighths from -1 to 1, which every type holds exactly.
template <class T> T *noise(size_t count, double scale = 1) {
    static std::minstd_rand source;
    T *memory = managed<T>(count);
    auto next = [&] { return (int(source() % 17) - 8) / 8.0 * scale; };
    for (size_t i = 0; i < count; i++) memory[i] = narrow<T>({next(), next()});
    return memory;
}

struct Dense {
    int rows, columns;
    std::vector<Z> values;

    template <class At> Dense(int rows, int columns, At at) : rows(rows), columns(columns) {
        for (int j = 0; j < columns; j++)
            for (int i = 0; i < rows; i++) values.push_back(at(i, j));
    }
    Z operator()(int i, int j) const { return values[i + j * rows]; }
    // 1 transposes, and 2 also conjugates.
    Dense op(int how) const {
        return how ? Dense(columns, rows, [&](int i, int j) { return how == 2 ? conj((*this)(j, i)) : (*this)(j, i); }) : *this;
    }
    Dense operator*(const Dense &b) const {
        return {rows, b.columns, [&](int i, int j) {
                    Z sum = 0;
                    for (int k = 0; k < columns; k++) sum += (*this)(i, k) * b(k, j);
                    return sum;
                }};
    }
    Dense operator*(Z factor) const { return {rows, columns, [&](int i, int j) { return (*this)(i, j) * factor; }}; }
    Dense operator+(const Dense &b) const { return {rows, columns, [&](int i, int j) { return (*this)(i, j) + b(i, j); }}; }
    bool near(const Dense &b, double tolerance) const {
        for (size_t i = 0; i < values.size(); i++)
            if (!(abs(values[i] - b.values[i]) <= tolerance * (1 + abs(b.values[i])))) return false;
        return values.size() == b.values.size();
    }
    bool operator==(const Dense &b) const { return near(b, 2e-4); }
};

template <class T> Dense matrix(const T *a, int rows, int columns, int ld) {
    return {rows, columns, [&](int i, int j) { return wide(a[i + j * ld]); }};
}
template <class T> Dense vector(const T *x, int n, int step = 1) {
    return {n, 1, [&](int i, int) { return wide(x[step < 0 ? (i - n + 1) * step : i * step]); }};
}
inline bool is_near(Z a, Z b) { return abs(a - b) <= 2e-4 * (1 + abs(b)); }
