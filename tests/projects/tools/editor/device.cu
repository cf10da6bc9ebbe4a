#include <cmath>
#include <launch.h>
#include <threads_per_block.h>
#include <vector>

__global__ void fill(float *values)
{
    values[threadIdx.x] = std::sqrt(values[0]);
}

int launch()
{
    std::vector<float> values(THREADS);
    fill<<<1, THREADS>>>(values.data());
#ifdef __NVCC__
    return 0;
#else
    return __clang_major__;
#endif
}
