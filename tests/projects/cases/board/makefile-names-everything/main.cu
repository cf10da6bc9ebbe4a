extern "C" {
#include "meta.h"
}
#include <stdio.h>
__global__ void idle()
{
}
int main(void)
{
    printf("value=%d\n", meta_count());
}
