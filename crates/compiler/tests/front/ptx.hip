// What reaches the PTX generator only from HIP.
__constant__ float weights[64];
__device__ int total = 100;
struct Shape { __device__ virtual int area(int side) const { return side + blockIdx.y; } };
struct Square : Shape { __device__ int area(int side) const override { return side * side + printf("%d\n", side); } };
struct Pair { char tag; double *values; float scale[5]; };

extern "C" __global__ void objects(Shape **shape, bool make) {
    if (make) *shape = new Square;
    else atomicAdd(&total, (*shape)->area(threadIdx.x));
    if (total < 0) free(*shape);
}

extern "C" __global__ void by_value(Pair pair, int n) {
    extern __shared__ double first[];
    extern __shared__ float second[];
    assert(n > 0);
    first[threadIdx.x] = pair.scale[n] * weights[n] + __builtin_fmodf(pair.tag, n) + __builtin_powif(2.5f, n);
    __syncthreads();
    atomicAdd(pair.values, second[n] + __shfl_down(first[0], 1) + __expf(n) + __ballot(n > threadIdx.x));
    atomicMax_system((float *)pair.values, atomicCAS_block(&total, 1, 2) + atomicInc((unsigned *)&total, 9));
    __threadfence();
}

extern "C" __global__ void __launch_bounds__(128) large(float *out) {
    __shared__ float tile[16384];
    for (int i = threadIdx.x; i < 16384; i += blockDim.x) tile[i] = out[i];
    __syncthreads();
    out[threadIdx.x] = tile[16383 - threadIdx.x] + clock64();
}
