// Sparse products in each form against dense ones.
#include <cusparse.h>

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

int main() {
    cusparseHandle_t h;
    OK(cusparseCreate(&h));
    products<int>(h, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO);
    products<long long>(h, CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ONE);
    OK(cusparseDestroy(h));
}
