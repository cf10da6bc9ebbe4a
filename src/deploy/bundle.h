/* A folder to copy to the board: programs, and the libraries that the board lacks. */
#pragma once

#include "model/kit.h"

/* Makes or replaces the folder, all at once. Returns the paths in it. */
CX_CHECKED CxList *cx_bundle(const CxKit *kit, const CxList *files, const char *place,
                             GError **error);
