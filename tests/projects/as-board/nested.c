/* A program for the board that looks at the board, and starts programs of both CPUs. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        return printf("again as %s\n", argv[0]) < 0;
    printf("cuda.h: %s\n", access("/usr/local/cuda-11.8/include/cuda.h", R_OK) ? "no" : "yes");
    fflush(stdout);
    return system("/usr/bin/gcc -dumpmachine") || execl("./other", "other", "again", NULL);
}
