#include <rcutils/find.h>
#include <stdio.h>
int main(void)
{
    printf("value=%d\n", (int)(rcutils_find("ros/2", '/')));
}
