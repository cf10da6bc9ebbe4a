#include <stdio.h>
__global__ void idle()
{
}
int main(void)
{
    printf("value=%d\n", __CUDA_ARCH_LIST__);
}
