#include <cblas.h>
#include <stdio.h>
int main(void)
{
    double x = 3;
    printf("value=%d\n", (int)(cblas_ddot(1, &x, 1, &x, 1)));
}
