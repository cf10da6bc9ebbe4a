/* The kit's cuda/: a toolkit with exactly one target, and no library of the build machine. */
#pragma once

#include "base/stage.h"
#include "model/kit.h"
#include "model/target.h"

/* Stages the part of a tree of layout.h that these names of libraries select, as cuda/ and
 * licenses/. */
CX_CHECKED bool cx_cuda_stage(CxStage *stage, const CxTarget *target, const CxTree *cuda,
                              const CxList *libraries, GError **error);
/* Describes what was staged, and checks nvcc against the headers and the GPUs. */
CX_CHECKED bool cx_cuda_describe(CxKit *kit, const CxTarget *target, const CxTree *staged,
                                 GError **error);
