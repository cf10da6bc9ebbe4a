#include <stdio.h>
int main(void)
{
    printf("value=%d\n", BY_GCC + BY_UNAME);
}
