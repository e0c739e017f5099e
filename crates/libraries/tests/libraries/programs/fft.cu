// Transforms of each kind, rank and layout against the definition.
#include <cufftXt.h>

#include "common.h"

// A batch of arrays, whose axes are padded to three with lengths of 1.
struct Layout {
    int room[3], step, distance;
    size_t at(int batch, int x, int y, int z) const { return batch * distance + ((x * room[1] + y) * room[2] + z) * step; }
};

template <class Visit> void each(const int *n, int last, Visit visit) {
    for (int batch = 0; batch < 3; batch++)
        for (int x = 0; x < n[0]; x++)
            for (int y = 0; y < n[1]; y++)
                for (int z = 0; z < last; z++) visit(batch, x, y, z);
}

template <class In, class Out> void check_forward(const int *n, const In *input, Layout from, const Out *output, Layout to, int last) {
    each(n, last, [&](int batch, int u, int v, int w) {
        Z sum = 0;
        each(n, n[2], [&](int own, int x, int y, int z) {
            double turns = double(u * x) / n[0] + double(v * y) / n[1] + double(w * z) / n[2];
            if (own == batch) sum += wide(input[from.at(batch, x, y, z)]) * std::polar(1.0, -2 * M_PI * turns);
        });
        CHECK(is_near(wide(output[to.at(batch, u, v, w)]), sum));
    });
}

template <class In, class Out, class Forward, class Back>
void both_ways(std::vector<int> lengths, bool is_strided, bool is_in_place, cufftType there, cufftType back, Forward forward, Back inverse) {
    int rank = lengths.size(), n[3] = {1, 1, 1};
    std::copy(lengths.begin(), lengths.end(), n + 3 - rank);
    bool is_real = sizeof(In) != sizeof(Out);
    int last = is_real ? n[2] / 2 + 1 : n[2], room = is_real && is_in_place ? 2 * last : n[2], rows = n[0] * n[1];
    Layout from = {{n[0], n[1], room}, 1, rows * room}, to = {{n[0], n[1], last}, 1, rows * last};
    if (is_strided) from = {{n[0], n[1] + 1, n[2] + 2}, 4, 1}, to = {{n[0], n[1] + 2, last + 1}, 2, 3000};
    In *input = noise<In>(20000);
    std::vector<In> original(input, input + 20000);
    Out *output = is_in_place ? (Out *)input : managed<Out>(10000);
    cufftHandle plan;
    auto make = [&](Layout a, Layout b, cufftType kind) {
        return cufftPlanMany(&plan, rank, lengths.data(), is_strided ? a.room + 3 - rank : nullptr, a.step, a.distance,
                             is_strided ? b.room + 3 - rank : nullptr, b.step, b.distance, kind, 3);
    };
    OK(make(from, to, there));
    OK(forward(plan, input, output));
    check_forward(n, original.data(), from, output, to, last);
    OK(cufftDestroy(plan) | make(to, from, back));
    OK(inverse(plan, output, input));
    each(n, n[2], [&](int batch, int x, int y, int z) {
        size_t at = from.at(batch, x, y, z);
        CHECK(is_near(wide(input[at]) / double(rows * n[2]), wide(original[at])));
    });
    OK(cufftDestroy(plan));
}

int main() {
    for (std::vector<int> n : {std::vector{2}, {64}, {101}, {18, 7}, {5, 20}, {3, 4, 6}})
        for (int mode = 0; mode < 3; mode++) {
            auto forward = [](auto plan, auto from, auto to) { return cufftExecC2C(plan, from, to, CUFFT_FORWARD); };
            auto inverse = [](auto plan, auto from, auto to) { return cufftExecC2C(plan, from, to, CUFFT_INVERSE); };
            both_ways<cufftComplex, cufftComplex>(n, mode == 1, mode == 2, CUFFT_C2C, CUFFT_C2C, forward, inverse);
            both_ways<float, cufftComplex>(n, mode == 1, mode == 2, CUFFT_R2C, CUFFT_C2R, cufftExecR2C, cufftExecC2R);
            both_ways<double, cufftDoubleComplex>(n, mode == 1, mode == 2, CUFFT_D2Z, CUFFT_Z2D, cufftExecD2Z, cufftExecZ2D);
        }

    // In place, from interleaved transforms to ones that lie end to end.
    int n[] = {1, 1, 8};
    auto *data = noise<cufftDoubleComplex>(24);
    std::vector<cufftDoubleComplex> original(data, data + 24);
    cufftHandle plan;
    long long length = 8;
    size_t bytes;
    float *reals = noise<float>(24);
    auto *halves = managed<cufftComplex>(15);
    OK(cufftEstimate1d(8, CUFFT_R2C, 3, &bytes) | cufftCreate(&plan));
    OK(cufftXtMakePlanMany(plan, 1, &length, nullptr, 1, 8, CUDA_R_32F, nullptr, 1, 5, CUDA_C_32F, 3, &bytes, CUDA_C_32F));
    OK(cufftXtExec(plan, reals, halves, CUFFT_FORWARD));
    check_forward(n, reals, {{1, 1, 8}, 1, 8}, halves, {{1, 1, 5}, 1, 5}, 5);
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    if (!strstr(device.name, "NVIDIA")) {
        OK(cufftPlanMany(&plan, 1, n + 2, n + 2, 3, 1, n + 2, 1, 8, CUFFT_Z2Z, 3));
        OK(cufftExecZ2Z(plan, data, data, CUFFT_FORWARD));
        check_forward(n, original.data(), {{1, 1, 8}, 3, 1}, data, {{1, 1, 8}, 1, 8}, 8);
        CHECK(cufftExecC2C(plan, (cufftComplex *)data, (cufftComplex *)data, CUFFT_FORWARD) == CUFFT_INVALID_TYPE);
        OK(cufftDestroy(plan));
        CHECK(cufftDestroy(plan) == CUFFT_INVALID_PLAN);
    }
    CHECK(cufftPlan1d(&plan, 0, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);
}
