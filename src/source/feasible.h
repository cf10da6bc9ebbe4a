/* Whether a board can run what is asked for, by the tables in targets/ alone. */
#pragma once

#include "model/target.h"

/* Refuses a CUDA release or build that the board cannot run, and a GPU that its nvcc lacks, naming
 * what would work. What works only in part is added to `warnings`, unless that is NULL.
 * `asked_gpus` are those of --gpu. `cuda` and `flavour` are NULL while they are not yet known. */
CX_CHECKED bool cx_feasible_check(const CxTarget *target, const CxList *asked_gpus,
                                  const char *cuda, const char *flavour, CxList *warnings,
                                  GError **error);
