/* The files of targets/ and toolchains/, and the programs that kits get, as embedded in the
 * program. */
#pragma once

#include "base/ini.h"

/* The bytes live as long as the process and are followed by a NUL. `size` may be NULL. */
const char *cx_data_bytes(const char *path, size_t *size);
/* The sorted names of the files in an embedded folder. */
CxList *cx_data_list(const char *dir);
/* An embedded INI file, parsed once. */
const CxIni *cx_data_ini(const char *path);
/* Names this build of cudaxc: it changes with any source file and any embedded one. */
const char *cx_data_build(void);
