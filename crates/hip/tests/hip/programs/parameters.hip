// Parameters that reach a kernel through memory: in structures, in constant variables, and in tables of pointers.
#include <hip/hip_runtime.h>

#include <vector>

#include "check.h"

constexpr int items = 1 << 14, group = 64;

struct Job {
    unsigned *out;
    int turns[2];
    bool doubles;
};
__constant__ Job job;

__global__ void work() {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, value = i;
    for (int stage = 0; stage < 2; stage++)
        for (int turn = 0; turn < job.turns[stage]; turn++) value = (value ^ value >> 7) * 5 + stage;
    job.out[i] = job.doubles ? 2 * value : value;
}

// Hot code may know the constants. Each change is enqueued between launches, with no wait.
void constants_change_under_a_hot_kernel() {
    unsigned *out;
    HIP(hipMalloc(&out, 4 * items * sizeof *out));
    static const int changes[4][3] = {{700, 3, 0}, {700, 4, 0}, {700, 3, 1}, {700, 3, 0}};
    Job jobs[4];
    for (int n = 0; n < 4; n++) {
        jobs[n] = {out + n * items, {changes[n][0], changes[n][1]}, changes[n][2] != 0};
        HIP(hipMemcpyToSymbolAsync(job, &jobs[n], sizeof(Job), 0, hipMemcpyHostToDevice, 0));
        for (int launch = 0; launch < (n ? 2 : 2000); launch++) work<<<items / group, group>>>();
    }
    std::vector<unsigned> found(4 * items);
    HIP(hipMemcpy(found.data(), out, found.size() * sizeof *out, hipMemcpyDeviceToHost));
    for (int n = 0; n < 4; n++)
        for (unsigned i = 0; i < items; i += 97) {
            unsigned value = i;
            for (int stage = 0; stage < 2; stage++)
                for (int turn = 0; turn < changes[n][stage]; turn++) value = (value ^ value >> 7) * 5 + stage;
            CHECK(found[n * items + i] == value << changes[n][2]);
        }
    HIP(hipFree(out));
}

__device__ __noinline__ void publish(int **place, int *address) { *place = address; }

// Each thread writes through the table, and reads the same word by its name.
template <int way> __global__ void through_a_table(int **table, int *out) {
    __shared__ int cells[group];
    int own = 1, *word = way % 2 ? &own : &cells[threadIdx.x];
    if (way / 2 == 0) table[threadIdx.x] = word;
    if (way / 2 == 1) publish(table + threadIdx.x, word);
    if (way / 2 == 2) reinterpret_cast<size_t *>(table)[threadIdx.x] = reinterpret_cast<size_t>(word);
    __syncthreads();
    *word = 2;
    *table[threadIdx.x + out[group]] += threadIdx.x;
    out[threadIdx.x] = *word;
}

void a_table_may_hold_shared_and_private_addresses() {
    int **table, *out, found[group];
    HIP(hipMalloc(&table, group * sizeof *table));
    HIP(hipMalloc(&out, (group + 1) * sizeof *out));
    for (auto kernel : {through_a_table<0>, through_a_table<1>, through_a_table<2>, through_a_table<3>,
                        through_a_table<4>, through_a_table<5>}) {
        HIP(hipMemset(out, 0, (group + 1) * sizeof *out));
        kernel<<<1, group>>>(table, out);
        HIP(hipMemcpy(found, out, sizeof found, hipMemcpyDeviceToHost));
        for (int i = 0; i < group; i++) CHECK(found[i] == 2 + i);
    }
    HIP(hipFree(table));
    HIP(hipFree(out));
}

struct Shape {
    int rank;
    long sizes[4], strides[4];
};
struct View {
    char tag;
    Shape shape;
    int *out;
};
__constant__ View fixed_view;

__host__ __device__ long place(Shape shape, long index) {
    long place = 0;
    for (int axis = shape.rank - 1; axis >= 0; index /= shape.sizes[axis--])
        place += index % shape.sizes[axis] * shape.strides[axis];
    return place;
}

// The last way changes each thread's own copy.
template <int way> __global__ void locate(View given) {
    View view = way == 1 ? fixed_view : given;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (way == 2) view.shape.strides[i % 3] = i;
    view.out[i] = place(view.shape, i);
}

void arrays_in_a_structure_are_read_at_any_index() {
    View view = {'v', {3, {32, 16, 32}, {1, 1000, 40}}, managed(items)};
    for (int way = 0; way < 3; way++)
        for (int launches : {3000, 1}) {
            view.shape.strides[1] ++;
            HIP(hipMemcpyToSymbol(fixed_view, &view, sizeof view));
            auto kernel = way == 0 ? locate<0> : way == 1 ? locate<1> : locate<2>;
            for (int launch = 0; launch < (way ? 1 : launches); launch++) kernel<<<items / group, group>>>(view);
            HIP(hipDeviceSynchronize());
            for (int i = 0; i < items; i++) {
                Shape own = view.shape;
                if (way == 2) own.strides[i % 3] = i;
                CHECK(view.out[i] == place(own, i));
            }
        }
}

__device__ unsigned bins[100], total;

// If `values` is the bins, each thread must see its own count.
__global__ void count(const unsigned *values, unsigned *seen) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicInc(bins + i % 100, ~0u), atomicAdd(&total, 2);
    seen[i] = values[i % 100] > 0;
}

void variables_are_counted_into() {
    unsigned *values = managed<unsigned>(100), *seen = managed<unsigned>(items), *symbol, found[100];
    HIP(hipGetSymbolAddress((void **)&symbol, bins));
    for (int launch = 0; launch < 2000; launch++) count<<<items / group, group>>>(values, seen);
    HIP(hipMemcpyFromSymbol(found, bins, sizeof found));
    for (int bin = 0; bin < 100; bin++) CHECK(found[bin] == 2000u * ((items - bin + 99) / 100));
    HIP(hipMemcpyFromSymbol(found, total, sizeof total));
    CHECK(found[0] == 4000u * items);
    HIP(hipMemset(symbol, 0, sizeof found));
    count<<<items / group, group>>>(symbol, seen);
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < items; i++) CHECK(seen[i] == 1);
}

template <class T, int n> __device__ T plus(T value) { return value + n; }
template <class T, int... n> __global__ void call(T *out) {
    T (*const functions[])(T) = {plus<T, n>...};
    out[threadIdx.x] = functions[int(out[threadIdx.x]) % sizeof...(n)](100);
}

// A few functions of one type are inlined, and many are called.
template <class T, int... n> void functions_are_called_through_a_table() {
    T *out = managed<T>(group);
    for (int i = 0; i < group; i++) out[i] = i;
    call<T, n...><<<1, group>>>(out);
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < group; i++) CHECK(out[i] == T(100 + i % sizeof...(n)));
}

int main() {
    variables_are_counted_into();
    functions_are_called_through_a_table<int, 0, 1, 2>();
    functions_are_called_through_a_table<float, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9>();
    arrays_in_a_structure_are_read_at_any_index();
    constants_change_under_a_hot_kernel();
    a_table_may_hold_shared_and_private_addresses();
}
