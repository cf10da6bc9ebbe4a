#include <cuda_runtime_api.h>
#include <robot.h>
#include <stdio.h>

#include "/usr/src/media_api/include/frame.h"

void gauge_print(void)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    printf("%d %d %d\n", BITS, robot_joints(), version);
}
