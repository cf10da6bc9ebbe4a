/* The Android NDK: where it is installed, and its compiler, sysroot and API levels. */
#pragma once

#include "model/target.h"

/* The C++ compiler of an NDK's folder. */
CX_CHECKED const char *cx_ndk_compiler(const char *dir, GError **error);

/* Those of the NDKs that the usual variables name, then those in the SDK, newest first. */
CxList *cx_ndk_installed_compilers(void);

/* These two go by the path of the NDK's compiler. */
const char *cx_ndk_sysroot(const char *compiler);
/* The API level to build for: `asked`, or the target's default if that is NULL. */
CX_CHECKED const char *cx_ndk_api(const char *compiler, const CxTarget *target, const char *asked,
                                  GError **error);
