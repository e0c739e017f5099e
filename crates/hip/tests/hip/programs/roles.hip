// Warps that have different roles meet at different barriers.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void relay(int *sums, int rounds) {
    __shared__ int made[2][32];
    dim3 place = threadIdx;
    int sum = 0;
    if (place.x >= 32) {
        for (int round = 0; round < rounds; round++) {
            __syncthreads();
            sum += made[round % 2][place.x % 32];
        }
        sums[place.x % 32] = sum;
    }
    if (place.x / 32 == 0) {
        for (int round = 0; round < rounds; round++) {
            made[round % 2][place.x] = place.x + round;
            __syncthreads();
        }
    }
}

int main() {
    int *sums;
    if (hipMallocManaged(&sums, 32 * sizeof(int)) != hipSuccess) return 1;
    relay<<<1, 64>>>(sums, 3);
    if (hipDeviceSynchronize() != hipSuccess) return 1;
    printf("%d %d", sums[0], sums[31]);
}
