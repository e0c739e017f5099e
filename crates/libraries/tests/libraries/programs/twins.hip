// One call of each library, in HIP's spelling.
#include <hip/hip_runtime.h>
#include <hipblaslt/hipblaslt.h>
#include <hipfft/hipfft.h>
#include <hiprand/hiprand_kernel.h>
#include <hipsolver/hipsolver.h>
#include <hipsparse/hipsparse.h>
#include <roctracer/roctx.h>

#include <cstdio>

__global__ void draw(unsigned *out) {
    hiprandState state;
    hiprand_init(1234, 0, 0, &state);
    *out = hiprand(&state);
}

int main() {
    struct Data { float x[4] = {1, 2, 3, 4}, norm; hipfftComplex spectrum[3]; unsigned drawn[2]; } *data;
    hipblasHandle_t blas;
    hipfftHandle plan;
    hiprandGenerator_t generator;
    hipsolverHandle_t solver;
    hipsparseHandle_t sparse;
    if (hipblasCreate(&blas) || hipMallocManaged(&data, sizeof *data)) return 1;
    *data = {};
    roctxRangePush("all <four>");
    draw<<<1, 1>>>(data->drawn + 1);
    if (hipfftPlan1d(&plan, 4, HIPFFT_R2C, 1) || hipfftExecR2C(plan, data->x, data->spectrum) ||
        hiprandCreateGenerator(&generator, HIPRAND_RNG_PSEUDO_DEFAULT) || hiprandSetPseudoRandomGeneratorSeed(generator, 1234) ||
        hiprandGenerate(generator, data->drawn, 1) || hipblasSasum(blas, 4, data->x, 1, &data->norm) ||
        hipsolverDnCreate(&solver) || hipsparseCreate(&sparse))
        return 1;
    roctxRangePop();
    printf("%g %g %u %u %s\n", data->norm, data->spectrum[2].x, data->drawn[0], data->drawn[1],
           hipblasStatusToString(hipblasSscal(nullptr, 1, data->x, data->x, 1)));
}
