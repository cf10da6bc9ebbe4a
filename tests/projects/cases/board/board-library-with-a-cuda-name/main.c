int tegra_only(void);
#include <stdio.h>
int main(void)
{
    printf("value=%d\n", tegra_only());
}
