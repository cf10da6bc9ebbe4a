int twice(int number)
{
    int result = 2 * number;
    return result;
}
