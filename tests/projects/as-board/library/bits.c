#include <stdio.h>

int main(void)
{
#ifdef __aarch64__
    printf("64");
#endif
    return 0;
}
