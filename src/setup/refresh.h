/* Makes a kit from artifacts, or finds that it is up to date. */
#pragma once

#include "model/kit.h"
#include "model/lock.h"
#include "source/contents.h"
#include "toolchain/compiler.h"

typedef struct {
    CxContents *contents;
    const CxPlan *plan;
    const CxArtifacts *artifacts; /* Those that this machine uses. */
    const GArray *compilers;      /* CxCompiler: the installed candidates */
    const char *place;
    bool self_test;
} CxKitOrder;

typedef enum { CX_KIT_UNCHANGED, CX_KIT_CREATED, CX_KIT_UPDATED } CxKitChange;

/* Fails if the build systems cannot take the path, or if something else lies there. */
CX_CHECKED bool cx_kit_check_place(const char *place, GError **error);

/* On failure an earlier kit stays as it was. */
CX_CHECKED CxKit *cx_kit_refresh(const CxKitOrder *order, CxKitChange *change, GError **error);
