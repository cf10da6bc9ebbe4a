#include <arm_neon.h>
#include <cuda_runtime.h>
#include <iostream>
#include <launch.h>

int main()
{
    std::cout << vgetq_lane_s32(vdupq_n_s32(CUDART_VERSION), 0) << ' ' << launch() << '\n';
}
