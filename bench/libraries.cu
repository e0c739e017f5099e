// Times cuBLAS, cuFFT and Thrust. With -DPEERS, as C++, it times OpenBLAS and FFTW on the same problems, and Thrust on the
// back end that THRUST_DEVICE_SYSTEM names. Each line is a name and the best time in seconds.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

#ifdef PEERS
#include <cblas.h>
#include <fftw3.h>
#define __host__
#define __device__
static void finish() {}
#else
#include <cublas_v2.h>
#include <cufft.h>
static cublasHandle_t handle;
static void finish() { cudaDeviceSynchronize(); }
#endif

// The best of the batches that fit the time, each long enough for the clock.
template <class Work> void time(const std::string &name, double seconds, Work work) {
    double best = 1e9, total = 0;
    for (int batches = 0, count = 1; total < seconds || batches < 3; batches++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < count; i++) work();
        finish();
        double taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        best = std::min(best, taken / count), total += taken, count *= taken < 0.005 ? 2 : 1;
    }
    printf("%s %g\n", name.c_str(), best);
}

template <class T> void gemm(const char *name, int n) {
    thrust::device_vector<T> matrices(3 * size_t(n) * n, 1);
    T *a = thrust::raw_pointer_cast(matrices.data()), *b = a + n * n, *c = b + n * n, one = 1, zero = 0;
    time(name + std::to_string(n), 0.4, [&] {
#ifdef PEERS
        if constexpr (sizeof(T) == 4) cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, one, a, n, b, n, zero, c, n);
        else cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, one, a, n, b, n, zero, c, n);
#else
        if constexpr (sizeof(T) == 4) cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n);
        else cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n, &zero, c, n);
#endif
    });
}

void fft(std::vector<int> lengths, int batch) {
    int size = 1;
    std::string name = "fft";
    for (int length : lengths) name += (size > 1 ? "x" : "_") + std::to_string(length), size *= length;
    name += "_by_" + std::to_string(batch);
    thrust::device_vector<float> numbers(4 * size_t(size) * batch + 16);
    float *in = (float *)((size_t(thrust::raw_pointer_cast(numbers.data())) + 63) & -64), *out = in + 2 * size * batch;
#ifdef PEERS
    fftwf_plan plan = fftwf_plan_many_dft(lengths.size(), lengths.data(), batch, (fftwf_complex *)in, nullptr, 1, size,
                                          (fftwf_complex *)out, nullptr, 1, size, FFTW_FORWARD, FFTW_MEASURE);
    time(name, 0.4, [&] { fftwf_execute(plan); });
#else
    cufftHandle plan;
    cufftPlanMany(&plan, lengths.size(), lengths.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, batch);
    time(name, 0.4, [&] { cufftExecC2C(plan, (cufftComplex *)in, (cufftComplex *)out, CUFFT_FORWARD); });
#endif
}

struct IsOdd {
    __host__ __device__ bool operator()(unsigned key) const { return key % 2; }
};

void algorithms() {
    thrust::host_vector<unsigned> random(1 << 24);
    std::generate(random.begin(), random.end(), std::mt19937());
    thrust::device_vector<unsigned> keys = random, out = random;
    volatile unsigned sum;
    time("thrust_reduce", 2, [&] { sum = thrust::reduce(keys.begin(), keys.end()); });
    time("thrust_scan", 2, [&] { thrust::inclusive_scan(keys.begin(), keys.end(), out.begin()); });
    time("thrust_copy_if", 2, [&] { thrust::copy_if(keys.begin(), keys.end(), out.begin(), IsOdd()); });
    time("thrust_sort", 2, [&] { out = keys, thrust::sort(out.begin(), out.end()); });
    exit(!thrust::is_sorted(out.begin(), out.end()) || sum != thrust::reduce(out.begin(), out.end()));
}

// With any argument, only Thrust.
int main(int argc, char **) {
    if (argc > 1) algorithms();
#ifdef PEERS
    fftwf_init_threads(), fftwf_plan_with_nthreads(std::thread::hardware_concurrency()), fftwf_set_timelimit(3);
#else
    cublasCreate(&handle);
#endif
    for (int n : {64, 128, 256, 512, 1024, 2048, 4096}) gemm<float>("sgemm_", n), gemm<double>("dgemm_", n);
    fft({256}, 1024), fft({1000}, 256), fft({4096}, 256), fft({1 << 20}, 1), fft({1024, 1024}, 1), fft({128, 128, 128}, 1);
}
