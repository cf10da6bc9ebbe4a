/* The templates of toolchains/templates/, as files of a stage. */
#pragma once

#include "base/json.h"
#include "base/stage.h"

/* Values are quoted for the language that the template's ending tells. */
CX_CHECKED bool cx_stage_render(CxStage *stage, const char *template, const json_t *values,
                                const char *path, GError **error);
