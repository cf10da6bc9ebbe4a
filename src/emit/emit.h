/* Each of a kit's outputs has one emitter. It reads the kit's description and the staged files that
 * the description names, and decides nothing. */
#pragma once

#include "base/render.h"
#include "model/kit.h"

/* Writes all of them, and kit.json. */
CX_CHECKED bool cx_emit(const CxKit *kit, CxStage *stage, GError **error);
