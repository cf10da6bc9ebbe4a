#include <stdio.h>
int main(void)
{
#ifdef __aarch64__
    puts("#define BITS 64");
#endif
}
