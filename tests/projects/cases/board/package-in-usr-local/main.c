#include <eyes.h>
#include <stdio.h>
int main(void)
{
    printf("value=%d\n", eyes_depth());
}
