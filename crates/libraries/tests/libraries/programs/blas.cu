// Every kind of BLAS operation against its definition. The complex precisions share their code with the real ones.
#include <tuple>

#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>
#include <xmmintrin.h>

#include <thread>

#include "common.h"

cublasHandle_t h;
const int LD = 150;
using Op = cublasOperation_t;
const Op N = CUBLAS_OP_N, OPS[] = {N, CUBLAS_OP_T, CUBLAS_OP_C};
const cublasFillMode_t FILLS[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
const cublasSideMode_t SIDES[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};
using C = cuComplex;
const Z ALPHA = {0.5, -1}, BETA = {-2, 0.25};
const C alpha = narrow<C>(ALPHA), beta = narrow<C>(BETA);

template <class T> Dense operand(const T *a, Op op, int rows, int columns) {
    return (op == N ? matrix(a, rows, columns, LD) : matrix(a, columns, rows, LD)).op(op);
}
template <class T> T **list(T *first, int count, size_t stride) {
    T **pointers = managed<T *>(count);
    for (int i = 0; i < count; i++) pointers[i] = first + i * stride;
    return pointers;
}

void level_1() {
    for (int n : {1, 37, 40000})
        for (int step : {1, 2, -3}) {
            C *x = noise<C>(3 * n), *y = noise<C>(n), dot;
            Dense X = vector(x, n, step), Y = vector(y, n);
            OK(cublasCdotc(h, n, x, step, y, 1, &dot));
            CHECK(is_near(wide(dot), (X.op(2) * Y)(0, 0)));
            OK(cublasCdotu(h, n, x, step, y, 1, &dot));
            CHECK(is_near(wide(dot), (X.op(1) * Y)(0, 0)));
            OK(cublasCaxpy(h, n, &alpha, x, step, y, 1));
            CHECK(vector(y, n) == (Y = Y + X * ALPHA));
            OK(cublasCswap(h, n, x, step, y, 1));
            CHECK(vector(y, n) == X && vector(x, n, step) == Y);
            float c = 0.6, size;
            OK(cublasCrot(h, n, y, 1, x, step, &c, &alpha));
            CHECK(vector(y, n) == X * 0.6 + Y * ALPHA && vector(x, n, step) == Y * 0.6 + X * -conj(ALPHA));
            OK(cublasCcopy(h, n, x, step, y, 1));
            OK(cublasCsscal(h, n, &c, y, 1));
            CHECK(vector(y, n) == (Y = vector(x, n, step) * 0.6));
            OK(cublasScnrm2(h, n, y, 1, &size));
            CHECK(is_near(size * size, (Y.op(2) * Y)(0, 0)));
        }
    double *x = managed<double>(50000), size;
    int at;
    x[20000] = -3e200, x[40000] = 4e200, x[45000] = -4e200;
    OK(cublasIdamax(h, 50000, x, 1, &at));
    CHECK(at == 40001);
    OK(cublasIdamin(h, 5, x + 20000, 1, &at));
    CHECK(at == 2);
    OK(cublasDnrm2(h, 41000, x, 1, &size));
    CHECK(is_near(size, 5e200));
    OK(cublasDasum(h, 50000, x, 1, &size));
    CHECK(is_near(size, 11e200));
    OK(cublasDasum(h, 0, x, 1, &size));
    CHECK(size == 0);
    double a = 3, b = -4, c, s, parameters[] = {0, 9, 2, 3, 9};
    OK(cublasDrotg(h, &a, &b, &c, &s));
    CHECK(is_near(a, -5) && is_near(c, -0.6) && is_near(s, 0.8) && is_near(b, 1 / c));
    x[0] = 1, x[1] = 10;
    OK(cublasDrotm(h, 1, x, 1, x + 1, 1, parameters));
    CHECK(x[0] == 31 && x[1] == 12);
    for (double weight : {1e-12, 0.5, 9.0, 1e12}) {
        double first = 2, second = weight, length = x[0] = 3;
        x[1] = -2;
        OK(cublasDrotmg(h, &first, &second, &length, x + 1, parameters));
        OK(cublasDrotm(h, 1, x, 1, x + 1, 1, parameters));
        CHECK(is_near(x[0], length) && fabs(x[1]) < 1e-9 && is_near(first * length * length, 18 + 4 * weight));
    }
}

void general() {
    C *a = noise<C>(LD * LD), *b = noise<C>(LD * LD), *c = noise<C>(LD * LD);
    for (Op ta : OPS) {
        for (Op tb : OPS)
            for (auto [m, n, k] : {std::tuple(130, 70, 9), {1, 40, 20}, {40, 1, 20}, {20, 30, 1}, {5, 5, 0}}) {
                c = noise<C>(LD * n);
                Dense all = matrix(c, LD, n, LD), old = matrix(c, m, n, LD);
                OK(cublasCgemm(h, ta, tb, m, n, k, &alpha, a, LD, b, LD, &beta, c, LD));
                CHECK(matrix(c, m, n, LD) == operand(a, ta, m, k) * operand(b, tb, k, n) * ALPHA + old * BETA);
                CHECK(wide(c[m]) == all(m, 0));
                OK(cublasCgeam(h, ta, tb, m, n, &alpha, a, LD, &beta, b, LD, c, LD));
                CHECK(matrix(c, m, n, LD) == operand(a, ta, m, n) * ALPHA + operand(b, tb, m, n) * BETA);
            }
        Dense A = matrix(a, 90, 70, LD).op(ta), y = vector(c, A.rows, -2);
        OK(cublasCgemv(h, ta, 90, 70, &alpha, a, LD, b, 3, &beta, c, -2));
        CHECK(vector(c, A.rows, -2) == A * vector(b, A.columns, 3) * ALPHA + y * BETA);
        A = Dense(90, 70, [&](int i, int j) { return i - j <= 3 && j - i <= 2 ? wide(a[2 + i - j + j * LD]) : 0; }).op(ta);
        y = vector(c, A.rows);
        OK(cublasCgbmv(h, ta, 90, 70, 3, 2, &alpha, a, LD, b, 1, &beta, c, 1));
        CHECK(vector(c, A.rows) == A * vector(b, A.columns) * ALPHA + y * BETA);
    }
    for (Op op : {N, CUBLAS_OP_C}) {
        Dense A = matrix(a + 7, 30, 20, LD).op(op), y = vector((c = noise<C>(200)) + 100, A.rows, 3);
        OK(cublasCgemvStridedBatched(h, op, 30, 20, &alpha, a, LD, 7, b, 2, 5, &beta, c, 3, 100, 2));
        CHECK(vector(c + 100, A.rows, 3) == (y = A * vector(b + 5, A.columns, 2) * ALPHA + y * BETA));
        OK(cublasCgemvBatched(h, op, 30, 20, &alpha, list(a, 2, 7), LD, list(b, 2, 5), 2, &beta, list(c, 2, 100), 3, 2));
        CHECK(vector(c + 100, A.rows, 3) == A * vector(b + 5, A.columns, 2) * ALPHA + y * BETA);
    }
    c = noise<C>(LD * LD);
    Dense old = matrix(c, 30, 20, LD);
    OK(cublasCgerc(h, 30, 20, &alpha, a, 2, b, -1, c, LD));
    CHECK(matrix(c, 30, 20, LD) == (old = old + vector(a, 30, 2) * vector(b, 20, -1).op(2) * ALPHA));
    OK(cublasCgeam(h, CUBLAS_OP_T, N, 30, 20, &alpha, a, LD, &beta, c, LD, c, LD));
    CHECK(matrix(c, 30, 20, LD) == operand(a, CUBLAS_OP_T, 30, 20) * ALPHA + old * BETA);
    OK(cublasCdgmm(h, CUBLAS_SIDE_RIGHT, 30, 20, a, LD, b, 2, c, LD));
    CHECK(matrix(c, 30, 20, LD) == Dense(30, 20, [&](int i, int j) { return wide(a[i + j * LD]) * wide(b[2 * j]); }));
}

// Element (i, j) of the stored triangle, in each form of storage.
bool is_in(int upper, int i, int j, int band = LD) { return upper ? i <= j && j - i <= band : j <= i && i - j <= band; }
int in_band(int upper, int i, int j) { return (upper ? 4 : 0) + i - j + j * LD; }
int in_packed(int upper, int i, int j, int n) { return upper ? i + j * (j + 1) / 2 : i + (2 * n - j - 1) * j / 2; }

void hermitian() {
    const int n = 70, k = 9;
    C *a = noise<C>(LD * LD), *b = noise<C>(LD * LD), *c;
    float real = 1.5;
    for (auto fill : FILLS) {
        auto whole = [&](auto at, int band = LD) {
            return Dense(n, n, [&](int i, int j) {
                return i == j ? at(i, i).real() : is_in(fill, i, j, band) ? at(i, j) : is_in(fill, j, i, band) ? conj(at(j, i)) : 0;
            });
        };
        auto full = [&](C *a) { return whole([&](int i, int j) { return wide(a[i + j * LD]); }); };
        auto packed = [&](C *a) { return whole([&](int i, int j) { return wide(a[in_packed(fill, i, j, n)]); }); };
        Dense x = vector(b, n), y = vector(b + n, n, 2), old = vector(c = noise<C>(n), n);
        OK(cublasChemv(h, fill, n, &alpha, a, LD, b, 1, &beta, c, 1));
        CHECK(vector(c, n) == (old = full(a) * x * ALPHA + old * BETA));
        OK(cublasChpmv(h, fill, n, &alpha, a, b, 1, &beta, c, 1));
        CHECK(vector(c, n) == (old = packed(a) * x * ALPHA + old * BETA));
        OK(cublasChbmv(h, fill, n, 4, &alpha, a, LD, b, 1, &beta, c, 1));
        CHECK(vector(c, n) == whole([&](int i, int j) { return wide(a[in_band(fill, i, j)]); }, 4) * x * ALPHA + old * BETA);
        old = packed(c = noise<C>(LD * LD));
        OK(cublasChpr2(h, fill, n, &alpha, b, 1, b + n, 2, c));
        CHECK(packed(c) == old + x * y.op(2) * ALPHA + y * x.op(2) * conj(ALPHA));
        old = full(c);
        Z other = wide(c[fill ? 1 : LD]);
        OK(cublasCher(h, fill, n, &real, b, 1, c, LD));
        CHECK(full(c) == (old = old + x * x.op(2) * 1.5));
        for (Op op : {N, CUBLAS_OP_C}) {
            Dense A = operand(a, op, n, k), B = operand(b, op, n, k);
            OK(cublasCherk(h, fill, op, n, k, &real, a, LD, &real, c, LD));
            CHECK(full(c) == (old = (A * A.op(2) + old) * 1.5));
            OK(cublasCher2k(h, fill, op, n, k, &alpha, a, LD, b, LD, &real, c, LD));
            CHECK(full(c) == (old = A * B.op(2) * ALPHA + B * A.op(2) * conj(ALPHA) + old * 1.5));
            C two = {2, 0}, *twice = managed<C>(LD * LD);
            OK(cublasCaxpy_v2(h, LD * LD, &two, a, 1, twice, 1) | cublasCherkx(h, fill, op, n, k, &two, a, LD, twice, LD, &real, c, LD));
            CHECK(full(c) == (old = A * A.op(2) * 4 + old * 1.5));
        }
        C *end_to_end = managed<C>(n * n), *unpacked = managed<C>(LD * LD);
        OK(cublasCtrttp(h, fill, n, c, LD, end_to_end) | cublasCtpttr(h, fill, n, end_to_end, unpacked, LD));
        CHECK(packed(end_to_end) == old && full(unpacked) == old && wide(unpacked[fill ? 1 : LD]) == 0.0);
        CHECK(wide(c[fill ? 1 : LD]) == other);
        for (auto side : SIDES) {
            int rows = side ? k : n, columns = side ? n : k;
            auto times = [&](Dense A) { return side ? matrix(b, k, n, LD) * A : A * matrix(b, n, k, LD); };
            old = matrix(c = noise<C>(LD * LD), rows, columns, LD);
            OK(cublasChemm(h, side, fill, rows, columns, &alpha, a, LD, b, LD, &beta, c, LD));
            CHECK(matrix(c, rows, columns, LD) == (old = times(full(a)) * ALPHA + old * BETA));
            OK(cublasCsymm(h, side, fill, rows, columns, &alpha, a, LD, b, LD, &beta, c, LD));
            Dense symmetric(n, n, [&](int i, int j) { return wide(is_in(fill, i, j) ? a[i + j * LD] : a[j + i * LD]); });
            CHECK(matrix(c, rows, columns, LD) == times(symmetric) * ALPHA + old * BETA);
        }
    }
}

void triangular() {
    const int n = 140, k = 5;
    for (auto fill : FILLS)
        for (Op op : OPS)
            for (auto unit : {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT}) {
                C *a = noise<C>(LD * LD, 1.0 / 32), *x = noise<C>(2 * n);
                auto triangle = [&](auto place, int band = LD) {
                    for (int i = 0; i < n; i++) a[place(i, i)] = make_cuComplex(2, 1);
                    return Dense(n, n, [&](int i, int j) { return i == j && unit ? 1 : is_in(fill, i, j, band) ? wide(a[place(i, j)]) : 0; }).op(op);
                };
                Dense X = vector(x, n, -2), A = triangle([](int i, int j) { return i + j * LD; });
                OK(cublasCtrmv(h, fill, op, unit, n, a, LD, x, -2));
                CHECK(vector(x, n, -2) == A * X);
                OK(cublasCtrsv(h, fill, op, unit, n, a, LD, x, -2));
                CHECK(vector(x, n, -2) == X);
                for (auto side : SIDES) {
                    int rows = side ? k : n, columns = side ? n : k;
                    C *b = noise<C>(LD * LD);
                    Dense B = matrix(b, rows, columns, LD);
                    OK(cublasCtrmm(h, side, fill, op, unit, rows, columns, &alpha, a, LD, b, LD, b, LD));
                    CHECK(matrix(b, rows, columns, LD) == (side ? B * A : A * B) * ALPHA);
                    if (unit) { OK(cublasCtrsm(h, side, fill, op, unit, rows, columns, &beta, a, LD, b, LD)); }
                    else { OK(cublasCtrsmBatched(h, side, fill, op, unit, rows, columns, &beta, list(a, 1, 0), LD, list(b, 1, 0), LD, 1)); }
                    CHECK(matrix(b, rows, columns, LD) == B * ALPHA * BETA);
                }
                a = noise<C>(LD * LD, 1.0 / 32), A = triangle([&](int i, int j) { return in_band(fill, i, j); }, 4);
                OK(cublasCtbmv(h, fill, op, unit, n, 4, a, LD, x, -2));
                CHECK(vector(x, n, -2) == A * X);
                OK(cublasCtbsv(h, fill, op, unit, n, 4, a, LD, x, -2));
                a = noise<C>(LD * LD, 1.0 / 32), A = triangle([&](int i, int j) { return in_packed(fill, i, j, n); });
                OK(cublasCtpsv(h, fill, op, unit, n, a, x, -2));
                CHECK(A * vector(x, n, -2) == X);
            }
}

void factorisations() {
    using T = cuDoubleComplex;
    const int n = 12, m = 20, count = 3, size = LD * n;
    T *a = noise<T>(count * size), *c = noise<T>(count * size);
    int *pivots = managed<int>(n * count), *infos = managed<int>(count), info = 9;
    memset((void *)(a + 4 * LD), 0, n * sizeof(T));
    Dense A = matrix(a + size, n, n, LD);
    OK(cublasZgetrfBatched(h, n, list(a, count, size), LD, pivots, infos, count));
    CHECK(infos[0] == 5 && infos[1] == 0);
    for (Op op : OPS) {
        Dense B = matrix(c, n, 2, LD);
        OK(cublasZgetrsBatched(h, op, n, 2, list(a + size, 1, 0), LD, pivots + n, list(c, 1, 0), LD, &info, 1));
        CHECK(A.op(op) * matrix(c, n, 2, LD) == B && info == 0);
    }
    OK(cublasZgetriBatched(h, n, list(a, count, size), LD, pivots, list(c, count, size), LD, infos, count));
    CHECK(A * matrix(c + size, n, n, LD) == Dense(n, n, [](int i, int j) { return i == j; }));
    A = matrix(a = noise<T>(size), m, n, LD);
    Dense B = matrix(c = noise<T>(size), m, 2, LD);
    OK(cublasZgelsBatched(h, N, m, n, 2, list(a, 1, 0), LD, list(c, 1, 0), LD, &info, infos, 1));
    CHECK(A.op(2) * A * matrix(c, n, 2, LD) == A.op(2) * B);
}

template <class In, class Out, class Scale> void mixed(cudaDataType in, cudaDataType out, cublasComputeType_t compute, double unit) {
    const int m = 36, n = 20, k = 16, count = 3, size = 64 * 64;
    In *a = noise<In>(count * size, unit), *b = noise<In>(count * size, unit);
    Out *c = noise<Out>(count * size, unit);
    Scale two = Scale(2.f), one = Scale(1.f);
    Dense product = matrix(a + size, k, m, 64).op(1) * matrix(b + size, k, n, 64) * 2, old = matrix(c + size, m, n, 64);
    auto is_next = [&] { return matrix(c + size, m, n, 64).near(old = old + product, sizeof(Out) == 2 ? 0.05 : 0); };
    OK(cublasGemmEx(h, CUBLAS_OP_T, N, m, n, k, &two, a + size, in, 64, b + size, in, 64, &one, c + size, out, 64, compute, CUBLAS_GEMM_DEFAULT));
    CHECK(is_next());
    OK(cublasGemmStridedBatchedEx(h, CUBLAS_OP_T, N, m, n, k, &two, a, in, 64, size, b, in, 64, size, &one, c, out, 64, size, count, compute, CUBLAS_GEMM_DEFAULT));
    CHECK(is_next());
    OK(cublasGemmBatchedEx(h, CUBLAS_OP_T, N, m, n, k, &two, (void **)list(a, count, size), in, 64, (void **)list(b, count, size), in, 64, &one,
                           (void **)list(c, count, size), out, 64, count, compute, CUBLAS_GEMM_DEFAULT));
    CHECK(is_next());
}

void epilogues() {
    const int m = 48, n = 24, k = 8;
    float *a = noise<float>(m * k), *b = noise<float>(k * n), *c = noise<float>(m * n), *bias = noise<float>(m);
    float *d = managed<float>(m * n), one = 1;
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t A, B, D;
    OK(cublasLtCreate(&lt) | cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatrixLayoutCreate(&A, CUDA_R_32F, k, m, k) | cublasLtMatrixLayoutCreate(&B, CUDA_R_32F, k, n, k) |
       cublasLtMatrixLayoutCreate(&D, CUDA_R_32F, m, n, m));
    OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &OPS[1], sizeof(Op)));
    OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSB, &N, 1) == CUBLAS_STATUS_INVALID_VALUE);
    Dense sums = matrix(a, k, m, k).op(1) * matrix(b, k, n, k) + matrix(c, m, n, m) + matrix(bias, m, n, 0);
    for (auto epilogue : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_BIAS}) {
        OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
        OK(cublasLtMatmul(lt, product, &one, a, A, b, B, &one, c, D, d, D, nullptr, nullptr, 0, 0));
        Dense expected(m, n, [&](int i, int j) {
            double x = sums(i, j).real();
            return epilogue == CUBLASLT_EPILOGUE_BIAS ? x : epilogue == CUBLASLT_EPILOGUE_RELU_BIAS ? fmax(x, 0) : x * erfc(-x / sqrt(2)) / 2;
        });
        CHECK(matrix(d, m, n, m).near(expected, 2e-3));
    }
    OK(cublasLtMatrixLayoutDestroy(A) | cublasLtMatmulDescDestroy(product) | cublasLtDestroy(lt));
}

__global__ void add_one(float *x) { *x += 1; }

void threads_share_a_handle() {
    OK(cublasSetStream(h, nullptr));
    auto work = [](float *x) {
        const float minus = -1;
        for (int turn = 0; turn < 200; turn++) {
            add_one<<<1, 1>>>(x);
            CHECK(cublasSscal(h, 1, &minus, x, 1) == 0);
        }
    };
    float *x = managed<float>(2);
    x[0] = 5, x[1] = 7;
    std::thread other(work, x + 1);
    work(x), other.join();
    OK(cudaGetLastError());
    CHECK(x[0] == 5 && x[1] == 7);
}

void threads_take_turns_on_a_stream() {
    const int n = 256, turns = 20000;
    float *x = managed<float>(n), *y = managed<float>(n), one = 1;
    std::fill(x, x + n, 1);
    auto work = [&] {
        for (int turn = 0; turn < turns; turn++) CHECK(cublasSaxpy(h, n, &one, x, 1, y, 1) == 0);
    };
    std::thread other(work);
    work(), other.join();
    OK(cudaGetLastError());
    CHECK(std::count(y, y + n, 2 * turns) == n);
}

void bias_gradients() {
    const int m = 80, n = 24, k = 16;
    __half *a = noise<__half>(m * k), *b = noise<__half>(n * k), *d = managed<__half>(m * n), *sums = managed<__half>(m);
    float one = 1, zero = 0;
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t A, B, D;
    OK(cublasLtCreate(&lt) | cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatrixLayoutCreate(&A, CUDA_R_16F, m, k, m) | cublasLtMatrixLayoutCreate(&B, CUDA_R_16F, n, k, n) |
       cublasLtMatrixLayoutCreate(&D, CUDA_R_16F, m, n, m));
    OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSB, &OPS[1], sizeof(Op)));
    OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &sums, sizeof sums));
    for (auto epilogue : {CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB}) {
        OK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
        OK(cublasLtMatmul(lt, product, &one, a, A, b, B, &zero, d, D, d, D, nullptr, managed<char>(1 << 22), 1 << 22, 0));
        Dense terms = epilogue == CUBLASLT_EPILOGUE_BGRADA ? matrix(a, m, k, m) : matrix(b, n, k, n);
        CHECK(vector(sums, terms.rows) == terms * Dense(k, 1, [](int, int) { return 1; }));
        CHECK(matrix(d, m, n, m) == matrix(a, m, k, m) * matrix(b, n, k, n).op(1));
    }
}

void level_1_with_named_types() {
    __half *x = noise<__half>(60), *y = noise<__half>(60), length;
    float two = 2;
    Dense expected = (vector(x, 30, 2) * 2 + vector(y, 30)) * 2;
    OK(cublasAxpyEx(h, 30, &two, CUDA_R_32F, x, CUDA_R_16F, 2, y, CUDA_R_16F, 1, CUDA_R_32F));
    OK(cublasScalEx(h, 30, &two, CUDA_R_32F, y, CUDA_R_16F, 1, CUDA_R_32F));
    OK(cublasNrm2Ex(h, 30, y, CUDA_R_16F, 1, &length, CUDA_R_16F, CUDA_R_32F));
    CHECK(vector(y, 30) == expected && abs(wide(length) - sqrt((expected.op(1) * expected)(0, 0))) < 0.02);
    C *u = noise<C>(30), *v = noise<C>(30), sum;
    OK(cublasDotcEx(h, 30, u, CUDA_C_32F, 1, v, CUDA_C_32F, 1, &sum, CUDA_C_32F, CUDA_C_32F));
    CHECK(is_near(wide(sum), (vector(u, 30).op(2) * vector(v, 30))(0, 0)));
    CHECK(cublasScalEx(h, 30, &two, CUDA_R_32F, y, CUDA_R_8I, 1, CUDA_R_32F) == CUBLAS_STATUS_NOT_SUPPORTED);
}

__global__ void set(float *place, float value) { *place = value; }
__global__ void wait_for(volatile int *gate) { while (!*gate) {} }

void order_and_errors() {
    float *x = managed<float>(8), *factor = managed<float>(1), host[] = {1, 2, 3, 4}, zero = 0;
    cudaStream_t stream, told;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cublasSetVector(4, sizeof(float), host, 1, x, 2));
    OK(cublasSetStream(h, stream) | cublasGetStream(h, &told) | cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
    auto work = [&] {
        set<<<1, 1, 0, stream>>>(factor, 2);
        CHECK(cublasSscal(h, 4, factor, x, 2) == 0 && cublasSasum(h, 8, x, 1, factor) == 0);
    };
    work();
    OK(cudaStreamSynchronize(stream));
    CHECK(*factor == 20 && told == stream);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == 0);
    work();
    OK(cudaStreamEndCapture(stream, &graph) | cudaGraphInstantiate(&exec, graph));
    CHECK(*factor == 20);
    OK(cudaGraphLaunch(exec, stream) | cudaGraphLaunch(exec, stream));
    CHECK(*factor == 80);
    // A call returns while its stream waits for this thread: in a host function, and then in a kernel.
    int *gate;
    OK(cudaMallocHost(&gate, sizeof(int)));
    for (float sum : {160, 320}) {
        __atomic_store_n(gate, 0, __ATOMIC_RELEASE);
        auto wait = [](void *it) { while (!__atomic_load_n((int *)it, __ATOMIC_ACQUIRE)) {} };
        if (sum == 160) cudaLaunchHostFunc(stream, wait, gate);
        else wait_for<<<1, 1, 0, stream>>>(gate);
        work();
        __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
        OK(cudaStreamSynchronize(stream));
        CHECK(*factor == sum);
    }
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    if (!strstr(device.name, "NVIDIA")) {
        CHECK(cublasSscal(h, 100, factor, x, 1) == CUBLAS_STATUS_INVALID_VALUE);
        CHECK(cublasSscal((cublasHandle_t)x, 1, factor, x, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
    }
    OK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));
    x[4] = NAN;
    OK(cublasSgemm(h, N, N, 1, 1, 1, &zero, x, 1, x, 1, &zero, x + 4, 1));
    CHECK(x[4] == 0);
    CHECK(cublasSgemm(h, N, N, 2, 2, 2, &zero, x, 1, x, 2, &zero, x, 2) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(cublasSgemm(h, N, N, -1, 2, 2, &zero, x, 2, x, 2, &zero, x, 2) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(!strcmp(cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE), "CUBLAS_STATUS_INVALID_VALUE") && cudaGetLastError() == 0);
}

// Short calls may run on the calling thread, and any may on one that waits.
void the_threads_float_mode_is_ignored() {
    for (int n : {1, 1 << 20}) {
        float *x = managed<float>(n), *y = managed<float>(n), half = 0.5f, tiny = 0x1p-30f;
        std::fill(x, x + n, 0x1p-126f), std::fill(y, y + n, 1);
        const unsigned standard = _mm_getcsr() & ~_MM_EXCEPT_MASK, odd = standard | _MM_FLUSH_ZERO_ON | _MM_ROUND_UP;
        _mm_setcsr(odd);
        OK(cublasSaxpy(h, n, &tiny, y, 1, y, 1) | cublasSscal(h, n, &half, x, 1));
        CHECK((_mm_getcsr() & ~_MM_EXCEPT_MASK) == odd);
        _mm_setcsr(standard);
        CHECK(std::count(x, x + n, 0x1p-127f) == n && std::count(y, y + n, 1) == n);
    }
}

// Every sum is exact.
template <class T, class Gemm> void real_product(Gemm gemm, int m, int n, int k) {
    const int pitch = m + 3;
    T *a = noise<T>(m * k), *b = noise<T>(k * n), alpha = 2;
    for (int turns = 0; turns < 4; turns++) {
        auto left = cublasOperation_t(turns & 1), right = cublasOperation_t(turns >> 1);
        T *c = noise<T>(pitch * n), beta = turns % 3 ? -1 : 0;
        if (!beta) std::fill(c, c + pitch * n, NAN);
        std::vector<T> old(c, c + pitch * n);
        OK(gemm(h, left, right, m, n, k, &alpha, a, left ? k : m, b, right ? n : k, &beta, c, pitch));
        for (int j = 0; j < n; j++) {
            CHECK(!memcmp(&c[m + j * pitch], &old[m + j * pitch], 3 * sizeof(T)));
            for (int i = j % 23; i < m; i += 23) {
                T sum = 0;
                for (int l = 0; l < k; l++) sum += a[left ? l + i * k : i + l * m] * b[right ? j + l * n : l + j * k];
                CHECK(c[i + j * pitch] == 2 * sum - (beta ? old[i + j * pitch] : 0));
            }
        }
    }
}

int main() {
    OK(cublasCreate(&h));
    level_1(), level_1_with_named_types();
    general(), hermitian(), triangular(), factorisations(), epilogues(), the_threads_float_mode_is_ignored();
    // Large enough to be packed, in several slabs and blocks, with ragged edges; then small, with every shape of patch.
    real_product<float>(cublasSgemm, 811, 709, 1031), real_product<double>(cublasDgemm, 601, 1103, 523);
    for (int n : {47, 50, 51})
        for (int m : {24, 80}) real_product<float>(cublasSgemm, m, n, 9), real_product<double>(cublasDgemm, m, n, 7);
    mixed<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 1);
    mixed<double, double, double>(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 1);
    mixed<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 1);
    mixed<__nv_bfloat16, float, float>(CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 1);
    mixed<signed char, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 120);
    order_and_errors(), threads_share_a_handle(), threads_take_turns_on_a_stream(), bias_gradients();
    OK(cublasDestroy(h));
}
