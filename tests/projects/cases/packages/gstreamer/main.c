#include <gst/gst.h>
#include <stdio.h>
int main(void)
{
    guint major, rest;
    gst_version(&major, &rest, &rest, &rest);
    printf("value=%d\n", (int)(major));
}
