#include <arm_neon.h>
#include <stdio.h>
int main(void)
{
    printf("value=%d\n", vaddvq_s32(vdupq_n_s32(1)));
}
