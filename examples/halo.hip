// A stencil over MPI ranks. Each rank owns a band of rows, and swaps its edge rows with its neighbours while it works
// on the rest. Every rank checks its band against the host's answer.
//
//     OMPI_CXX=hipcc mpicxx examples/halo.hip -o halo && mpirun -n 2 ./halo
#define OMPI_SKIP_MPICXX
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdio>
#include <utility>
#include <vector>

#define FAIL(...) std::fprintf(stderr, __VA_ARGS__), MPI_Abort(MPI_COMM_WORLD, 1)
#define HIP(call) \
    if (hipError_t error = (call)) FAIL("%s: %s\n", #call, hipGetErrorString(error))

constexpr int width = 1024, height = 1024, steps = 50, block = 256;
constexpr size_t row_bytes = width * sizeof(float);

// The plate wraps round in both directions.
__host__ __device__ float relax(const float *above, const float *row, const float *below, int x) {
    return 0.25f * (above[x] + below[x] + row[(x + width - 1) % width] + row[(x + 1) % width]);
}

// Updates rows `first`, `first + stride` and so on, one for each row of blocks.
__global__ void step(float *next, const float *band, int first, int stride) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = first + blockIdx.y * stride;
    const float *row = band + y * width;
    next[y * width + x] = relax(row - width, row, row + width, x);
}

void pass_row(const float *sent, int to, float *received, int from) {
    MPI_Sendrecv(sent, width, MPI_FLOAT, to, 0, received, width, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

std::vector<float> on_the_host(std::vector<float> plate) {
    std::vector<float> next(plate.size());
    auto row = [&](int y) { return &plate[(y + height) % height * width]; };
    for (int i = 0; i < steps; i++, plate.swap(next))
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) next[y * width + x] = relax(row(y - 1), row(y), row(y + 1), x);
    return plate;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, ranks, rank_on_node, devices;
    MPI_Comm node;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    if (height / ranks < 3) FAIL("use at most %d ranks\n", height / 3);

    hipDeviceProp_t device;
    HIP(hipGetDeviceCount(&devices));
    HIP(hipSetDevice(rank_on_node % devices));
    HIP(hipGetDeviceProperties(&device, rank_on_node % devices));
    int top = height * rank / ranks, rows = height * (rank + 1) / ranks - top;
    std::printf("rank %d: %d rows on %s, with %d compute units\n", rank, rows, device.name, device.multiProcessorCount);

    std::vector<float> plate(width * height);
    for (size_t i = 0; i < plate.size(); i++) plate[i] = i * 2654435761u % 1000;
    // Rows 0 and `rows + 1` of a band are its halo.
    float *band, *next, *sent, *received;
    HIP(hipMalloc(&band, (rows + 2) * row_bytes));
    HIP(hipMalloc(&next, (rows + 2) * row_bytes));
    HIP(hipHostMalloc(&sent, 2 * row_bytes));
    HIP(hipHostMalloc(&received, 2 * row_bytes));
    HIP(hipMemcpy(band + width, &plate[top * width], rows * row_bytes, hipMemcpyHostToDevice));

    // The edges are urgent, since a neighbour waits for them.
    int least, greatest, up = (rank + ranks - 1) % ranks, down = (rank + 1) % ranks;
    hipStream_t inside, edges;
    HIP(hipDeviceGetStreamPriorityRange(&least, &greatest));
    HIP(hipStreamCreate(&inside));
    HIP(hipStreamCreateWithPriority(&edges, hipStreamDefault, greatest));
    double start = MPI_Wtime();
    for (int i = 0; i < steps; i++, std::swap(band, next)) {
        step<<<dim3(width / block, rows - 2), block, 0, inside>>>(next, band, 2, 1);
        size_t edge_to_edge = (rows - 1) * row_bytes, halo_to_halo = (rows + 1) * row_bytes;
        HIP(hipMemcpy2DAsync(sent, row_bytes, band + width, edge_to_edge, row_bytes, 2, hipMemcpyDefault, edges));
        HIP(hipStreamSynchronize(edges));
        pass_row(sent, up, received + width, down);
        pass_row(sent + width, down, received, up);
        HIP(hipMemcpy2DAsync(band, halo_to_halo, received, row_bytes, row_bytes, 2, hipMemcpyDefault, edges));
        step<<<dim3(width / block, 2), block, 0, edges>>>(next, band, 1, rows - 1);
        HIP(hipGetLastError());
        HIP(hipDeviceSynchronize());
    }
    double seconds = MPI_Wtime() - start;

    std::vector<float> found(rows * width), expected = on_the_host(plate);
    HIP(hipMemcpy(found.data(), band + width, rows * row_bytes, hipMemcpyDeviceToHost));
    int wrong = 0;
    for (size_t i = 0; i < found.size(); i++) wrong += found[i] != expected[top * width + i];
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && wrong) std::printf("%d cells are wrong\n", wrong);
    if (rank == 0 && !wrong) std::printf("every rank's rows are right, after %d steps in %.3f s\n", steps, seconds);
    MPI_Finalize();
    return wrong != 0;
}
