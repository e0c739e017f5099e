// Factorisations of several panels, and solves with them, against products.
#include <cusolverDn.h>

#include "common.h"

using C = cuDoubleComplex;
const int n = 150, ld = 153, sides = 5;

C *stored(const Dense &A) {
    C *a = managed<C>(ld * A.columns);
    for (int j = 0; j < A.columns; j++)
        for (int i = 0; i < A.rows; i++) a[i + j * ld] = narrow<C>(A(i, j));
    return a;
}

int main() {
    cusolverDnHandle_t h;
    int *info = managed<int>(1), *pivots = managed<int>(n), size;
    OK(cusolverDnCreate(&h));
    Dense A = matrix(noise<C>(n * n), n, n, n), B = matrix(noise<C>(n * sides), n, sides, n), P = A * A.op(2);
    for (auto fill : {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER}) {
        auto is_used = [&](int i, int j) { return fill ? i <= j : i >= j; };
        C *a = stored({n, n, [&](int i, int j) { return is_used(i, j) ? P(i, j) : 7; }}), *b = stored(B);
        OK(cusolverDnZpotrf_bufferSize(h, fill, n, a, ld, &size));
        OK(cusolverDnZpotrf(h, fill, n, a, ld, managed<C>(size), size, info));
        Dense F(n, n, [&](int i, int j) { return is_used(i, j) ? wide(a[i + j * ld]) : 0; });
        CHECK(*info == 0 && (fill ? F.op(2) * F : F * F.op(2)) == P);
        CHECK(Dense(n, n, [&](int i, int j) { return is_used(i, j) ? F(i, j) : 7; }) == matrix(a, n, n, ld));
        OK(cusolverDnZpotrs(h, fill, n, sides, a, ld, b, ld, info));
        CHECK(*info == 0 && P * matrix(b, n, sides, ld) == B);
        a = stored(P), a[100 * ld + 100].x = -1;
        OK(cusolverDnZpotrf(h, fill, n, a, ld, managed<C>(size), size, info));
        CHECK(*info == 101);
    }
    for (auto [rows, columns] : {std::pair(n, 70), {70, n}, {n, n}}) {
        int rank = std::min(rows, columns);
        Dense M(rows, columns, A);
        C *a = stored(M);
        OK(cusolverDnZgetrf_bufferSize(h, rows, columns, a, ld, &size));
        OK(cusolverDnZgetrf(h, rows, columns, a, ld, managed<C>(size), pivots, info));
        for (int i = 0; i < rank; i++)
            for (int j = 0; j < columns; j++) std::swap(M.values[i + j * rows], M.values[pivots[i] - 1 + j * rows]);
        Dense L(rows, rank, [&](int i, int j) { return i > j ? wide(a[i + j * ld]) : i == j; });
        CHECK(*info == 0 && L * Dense(rank, columns, [&](int i, int j) { return i <= j ? wide(a[i + j * ld]) : 0; }) == M);
        for (int op = 0; op < 3 * (rows == columns); op++) {
            C *b = stored(B);
            OK(cusolverDnZgetrs(h, cublasOperation_t(op), n, sides, a, ld, pivots, b, ld, info));
            CHECK(*info == 0 && A.op(op) * matrix(b, n, sides, ld) == B);
        }
    }
    OK(cusolverDnZgetrf(h, n, n, stored({n, n, [&](int i, int j) { return j == 80 ? 0 : A(i, j); }}), ld, managed<C>(size), pivots, info));
    CHECK(*info == 81);
    CHECK(cusolverDnZpotrf(h, CUBLAS_FILL_MODE_LOWER, n, stored(P), n - 1, managed<C>(size), size, info) == CUSOLVER_STATUS_INVALID_VALUE);
    OK(cusolverDnDestroy(h));
}
