// This machine's ceilings, on all its CPUs: the triad's bandwidth from memory, and single-precision multiply-adds.
#include <stdio.h>
#include <stdlib.h>
#include <omp.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#else
enum { LANES = 8 };
#endif
enum { ITEMS = 16 << 20, CHAINS = 12, STEPS = 4 << 20, TRIES = 10 };
typedef float Vector __attribute__((vector_size(4 * LANES)));

static double triad(float *a, const float *b, const float *c) {
    double start = omp_get_wtime();
#pragma omp parallel for
    for (int i = 0; i < ITEMS; i++) a[i] = b[i] + 3 * c[i];
    return 12.0 * ITEMS / (omp_get_wtime() - start);
}

static double multiply_adds(float factor, float *sink) {
    double start = omp_get_wtime();
#pragma omp parallel
    {
        Vector sums[CHAINS];
        for (int chain = 0; chain < CHAINS; chain++) sums[chain] = (Vector){0} + (float)chain;
        for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 12
            for (int chain = 0; chain < CHAINS; chain++) sums[chain] = sums[chain] * factor + factor;
        for (int chain = 0; chain < CHAINS; chain++) sink[omp_get_thread_num()] += sums[chain][0];
    }
    return 2.0 * LANES * CHAINS * STEPS * omp_get_max_threads() / (omp_get_wtime() - start);
}

int main(int argc, char **argv) {
    float *a = malloc(3 * sizeof(float) * ITEMS);
    for (int i = 0; i < 3 * ITEMS; i++) a[i] = 1;
    double bytes = 0, operations = 0;
    for (int try = 0; try < TRIES; try++) {
        double bandwidth = triad(a, a + ITEMS, a + 2 * ITEMS), rate = multiply_adds(0.5f * argc, a);
        bytes = bandwidth > bytes ? bandwidth : bytes;
        operations = rate > operations ? rate : operations;
    }
    printf("ceilings: %.1f GB/s, %.0f GFLOP/s\n", bytes / 1e9, operations / 1e9);
}
