/* The CUDA code of every project here. */
#include <cuda_runtime.h>

__global__ void fill(int *value)
{
    *value = 42;
}

extern "C" int answer(void)
{
    fill<<<1, 1>>>(nullptr); /* It fails without a GPU, but makes the link real. */
    return CUDART_VERSION;
}
