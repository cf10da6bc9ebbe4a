#include <stdio.h>
__global__ void idle()
{
}
int main(void)
{
    printf("value=%d\n", CUDART_VERSION);
}
