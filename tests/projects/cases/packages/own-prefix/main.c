int dep(void);
#include <stdio.h>
int main(void)
{
    printf("value=%d\n", (int)(dep()));
}
