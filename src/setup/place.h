/* What must hold of a kit's place and of the lock's before anything is fetched or changed. */
#pragma once

#include "model/lock.h"

/* Fails if the build systems cannot take the path, or if something else lies there. */
CX_CHECKED bool cx_place_check(const char *place, GError **error);
/* Fails if making the kit would replace this file or folder, which may be NULL. */
CX_CHECKED bool cx_place_check_spares(const char *place, const char *path, GError **error);
/* The same for every file and folder that a request names. */
CX_CHECKED bool cx_place_check_request(const char *place, const CxRequest *request, GError **error);
CX_CHECKED bool cx_place_check_writable(const char *path, GError **error);
