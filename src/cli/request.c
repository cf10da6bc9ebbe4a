#include "cli/request.h"

CxRequest *cx_given_request(void)
{
    static CxRequest *request;
    if (!request)
        request = cx_request_new();
    return request;
}

gboolean cx_given_request_add(const char *option, const char *value, void *data, GError **error)
{
    (void)data;
    return cx_request_add(cx_given_request(), option + 2, value, error);
}
