/* Runs on the build machine, as part of a build script. */
int seven(void)
{
    return 7;
}
