/* The options that make up a request, for the commands that take some of them. */
#pragma once

#include "model/request.h"

/* What has been given so far. It lives as long as the process. */
CxRequest *cx_given_request(void);
CX_CHECKED gboolean cx_given_request_add(const char *option, const char *value, void *data,
                                         GError **error);

#define CX_REQUEST_OPTION(name, text, value)                                                       \
    {                                                                                              \
        name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,                                    \
            __extension__(void *) cx_given_request_add, text, value                                \
    }
