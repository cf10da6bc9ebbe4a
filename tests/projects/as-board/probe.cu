#include <cuda.h>
#include <stdio.h>

__global__ void idle()
{
}

int main()
{
    int count = 0, part = 0;
    cudaDeviceProp properties = {};
    cudaGetDeviceCount(&count);
    cudaGetDeviceProperties(&properties, 0);
    cudaDeviceGetAttribute(&part, cudaDevAttrComputeCapabilityMinor, 0);
    printf("runtime: %d %s %d.%d %d\n", count, properties.name, properties.major, properties.minor,
           part);

    char name[64] = "";
    count = 0;
    cuInit(0);
    cuDeviceGetCount(&count);
    cuDeviceGetName(name, sizeof name, 0);
    cuDeviceGetAttribute(&part, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    printf("driver: %d %s %d\n", count, name, part);

    idle<<<1, 1>>>();
    printf("launch: %s\n", cudaGetLastError() == cudaSuccess ? "worked" : "failed");
}
