#include <stdio.h>
int main(void)
{
    printf("value=%d\n", RELEASE);
}
