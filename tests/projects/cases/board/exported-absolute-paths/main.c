#include <robot.h>
#include <stdio.h>
#include <zlib.h>
int main(void)
{
    printf("value=%d\n", robot_joints() * !!zlibVersion());
}
