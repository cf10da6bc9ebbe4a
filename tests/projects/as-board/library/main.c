#include <gauge.h>

int main(void)
{
    gauge_print();
    return 0;
}
