// Sparse products, conversions, solves and incomplete factors against dense products.
#include <cusparse.h>

#include <algorithm>

#include "common.h"

template <class Index> void products(cusparseHandle_t h, cusparseIndexType_t index, cusparseIndexBase_t base) {
    using C = cuComplex;
    const int m = 300, n = 200, k = 35;
    Index *offsets = managed<Index>(m + 1), *rows = managed<Index>(m * n), *columns = managed<Index>(m * n);
    C *values = noise<C>(m * n), alpha = {2, 1}, beta = {0.5, 0};
    int count = 0;
    Dense A = Dense(n, m, [&](int j, int i) -> Z {
        if (j == 0) offsets[i] = count + base;
        if ((i * 7 + j * j) % 11 || i == 5) return 0;
        return rows[count] = i + base, columns[count] = j + base, wide(values[count++]);
    }).op(1);
    offsets[m] = count + base;
    cusparseSpMatDescr_t forms[2];
    OK(cusparseCreateCsr(&forms[0], m, n, count, offsets, columns, values, index, index, base, CUDA_C_32F));
    OK(cusparseCreateCoo(&forms[1], m, n, count, rows, columns, values, index, base, CUDA_C_32F));
    void *buffer = managed<char>(1 << 22);
    for (int is_coo : {0, 1}) {
        C *whole = noise<C>(m * n), *kept = managed<C>(m * n), *again = noise<C>(m * n);
        Index *first = managed<Index>(m * n), *second = managed<Index>(m * n);
        cusparseDnMatDescr_t dense;
        cusparseSpMatDescr_t made;
        int64_t size[3];
        size_t bytes;
        OK(cusparseCreateDnMat(&dense, m, n, m, whole, CUDA_C_32F, CUSPARSE_ORDER_COL));
        OK(cusparseSparseToDense(h, forms[is_coo], dense, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, buffer));
        CHECK(matrix(whole, m, n, m) == A);
        OK(is_coo ? cusparseCreateCoo(&made, m, n, 0, nullptr, nullptr, nullptr, index, base, CUDA_C_32F)
                  : cusparseCreateCsr(&made, m, n, 0, first, nullptr, nullptr, index, index, base, CUDA_C_32F));
        OK(cusparseDenseToSparse_bufferSize(h, dense, made, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, &bytes));
        OK(cusparseDenseToSparse_analysis(h, dense, made, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
        OK(cusparseSpMatGetSize(made, size, size + 1, size + 2));
        CHECK(size[0] == m && size[1] == n && size[2] == std::count_if(values, values + count, [](C it) { return it.x || it.y; }));
        OK((is_coo ? cusparseCooSetPointers : cusparseCsrSetPointers)(made, first, second, kept));
        OK(cusparseDenseToSparse_convert(h, dense, made, CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, buffer));
        OK(cusparseDnMatSetValues(dense, again) || cusparseSparseToDense(h, made, dense, CUSPARSE_SPARSETODENSE_ALG_DEFAULT, buffer));
        CHECK(matrix(again, m, n, m) == A);
    }
    for (auto form : forms)
        for (auto op : {CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE}) {
            Dense M = A.op(op);
            C *b = noise<C>(m * k), *c = noise<C>(m * k);
            cusparseDnVecDescr_t x, y;
            size_t bytes;
            OK(cusparseCreateDnVec(&x, M.columns, b, CUDA_C_32F) | cusparseCreateDnVec(&y, M.rows, c, CUDA_C_32F));
            Dense old = vector(c, M.rows);
            OK(cusparseSpMV_bufferSize(h, op, &alpha, form, x, &beta, y, CUDA_C_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
            OK(cusparseSpMV(h, op, &alpha, form, x, &beta, y, CUDA_C_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer));
            CHECK(vector(c, M.rows) == M * vector(b, M.columns) * wide(alpha) + old * wide(beta));
            CHECK(cusparseSpMV(h, op, &alpha, form, y, &beta, x, CUDA_C_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer) != 0);
            OK(cusparseDestroyDnVec(x) | cusparseDestroyDnVec(y));
            for (auto order : {CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW}) {
                bool by_rows = order == CUSPARSE_ORDER_ROW;
                auto dense = [&](C *it, int height) { return by_rows ? matrix(it, k, height, k).op(1) : matrix(it, height, k, m); };
                cusparseDnMatDescr_t B, D;
                OK(cusparseCreateDnMat(&B, M.columns, k, by_rows ? k : m, b, CUDA_C_32F, order));
                OK(cusparseCreateDnMat(&D, M.rows, k, by_rows ? k : m, c, CUDA_C_32F, order));
                old = dense(c, M.rows);
                OK(cusparseSpMM(h, op, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, form, B, &beta, D, CUDA_C_32F, CUSPARSE_SPMM_ALG_DEFAULT, buffer));
                CHECK(dense(c, M.rows) == M * dense(b, M.columns) * wide(alpha) + old * wide(beta));
            }
        }
}

void solves(cusparseHandle_t h, cusparseIndexBase_t base) {
    using C = cuDoubleComplex;
    const int n = 90;
    int *offsets = managed<int>(n + 1), *rows = managed<int>(n * n), *columns = managed<int>(n * n), count = 0, bytes, row;
    C *values = noise<C>(n * n), alpha = {2, 1};
    auto is_stored = [](int i, int j) { return i == j || (i * 7 + j * j) % 11 == 0; };
    auto stored = [&] {
        count = 0;
        return Dense(n, n, [&](int j, int i) -> Z {
            if (j == 0) offsets[i] = count + base;
            if (!is_stored(i, j)) return 0;
            return rows[count] = i + base, columns[count] = j + base, wide(values[count++]);
        }).op(1);
    };
    stored(), offsets[n] = count + base;
    for (int k = 0; k < count; k++) values[k].x += 8 * (rows[k] == columns[k]);
    auto triangle = [&](const Dense &A, bool upper, bool unit) {
        return Dense(n, n, [&](int i, int j) { return i == j && unit ? 1 : (upper ? i <= j : i >= j) ? A(i, j) : 0; });
    };
    Dense A = stored();
    void *buffer = managed<char>(1 << 22);
    int *made = managed<int>(n * n), *starts = managed<int>(n + 1);
    OK(cusparseXcoo2csr(h, rows, count, n, starts, base) | cusparseXcsr2coo(h, offsets, count, n, made, base));
    CHECK(std::equal(offsets, offsets + n + 1, starts) && std::equal(rows, rows + count, made));
    C *moved = managed<C>(count);
    OK(cusparseCsr2cscEx2(h, n, n, count, values, offsets, columns, moved, starts, made, CUDA_C_64F, CUSPARSE_ACTION_NUMERIC, base,
                          CUSPARSE_CSR2CSC_ALG1, buffer));
    for (int j = 0, entry = 0; j < n; j++) {
        for (int i = 0; i < n; i++)
            if (is_stored(i, j)) {
                CHECK(made[entry] == i + base && wide(moved[entry++]) == A(i, j));
            }
        CHECK(starts[j + 1] == entry + base);
    }
    for (int variant = 0; variant < 24; variant++) {
        int upper = variant & 1, unit = variant >> 1 & 1;
        auto op = cusparseOperation_t(variant >> 3);
        cusparseSpMatDescr_t form;
        cusparseDnVecDescr_t x, y;
        cusparseSpSVDescr_t analysis;
        size_t size;
        C *b = noise<C>(n), *c = noise<C>(n);
        OK(variant & 4 ? cusparseCreateCoo(&form, n, n, count, rows, columns, values, CUSPARSE_INDEX_32I, base, CUDA_C_64F)
                       : cusparseCreateCsr(&form, n, n, count, offsets, columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, base, CUDA_C_64F));
        OK(cusparseSpMatSetAttribute(form, CUSPARSE_SPMAT_FILL_MODE, &upper, 4) | cusparseSpMatSetAttribute(form, CUSPARSE_SPMAT_DIAG_TYPE, &unit, 4));
        OK(cusparseCreateDnVec(&x, n, b, CUDA_C_64F) | cusparseCreateDnVec(&y, n, c, CUDA_C_64F) | cusparseSpSV_createDescr(&analysis));
        OK(cusparseSpSV_bufferSize(h, op, &alpha, form, x, y, CUDA_C_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis, &size));
        OK(cusparseSpSV_analysis(h, op, &alpha, form, x, y, CUDA_C_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis, buffer));
        OK(cusparseSpSV_solve(h, op, &alpha, form, x, y, CUDA_C_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis));
        CHECK(triangle(A, upper, unit).op(op) * vector(c, n) == vector(b, n) * wide(alpha));
        OK(cusparseSpSV_destroyDescr(analysis));
    }

    cusparseMatDescr_t description;
    csrilu02Info_t info;
    OK(cusparseCreateMatDescr(&description) || cusparseSetMatIndexBase(description, base) || cusparseCreateCsrilu02Info(&info));
    auto factorise = [&] {
        OK(cusparseZcsrilu02_bufferSize(h, n, count, description, values, offsets, columns, info, &bytes));
        OK(cusparseZcsrilu02_analysis(h, n, count, description, values, offsets, columns, info, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
        OK(cusparseZcsrilu02(h, n, count, description, values, offsets, columns, info, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
        return cusparseXcsrilu02_zeroPivot(h, info, &row);
    };
    CHECK(factorise() == CUSPARSE_STATUS_SUCCESS && row == -1);
    Dense product = triangle(stored(), false, true) * triangle(stored(), true, false);
    CHECK(Dense(n, n, [&](int i, int j) { return is_stored(i, j) ? product(i, j) : 0; }) == A);
    values[0] = {0, 0};
    CHECK(factorise() == CUSPARSE_STATUS_ZERO_PIVOT && row == base);
    OK(cusparseDestroyCsrilu02Info(info) | cusparseDestroyMatDescr(description));
}

int main() {
    cusparseHandle_t h;
    OK(cusparseCreate(&h));
    products<int>(h, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO);
    products<long long>(h, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ONE);
    solves(h, CUSPARSE_INDEX_BASE_ZERO), solves(h, CUSPARSE_INDEX_BASE_ONE);
    OK(cusparseDestroy(h));
}
