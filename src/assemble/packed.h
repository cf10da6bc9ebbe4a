/* A pack holds what a kit took from its sources, with NVIDIA's large libraries in link-only form.
 * Generated files stay out of it, so a kit can be made from it at any path. */
#pragma once

#include "assemble/assembly.h"

typedef struct {
    guint64 size;
    CxList *link_only; /* The paths of the libraries that lost their code. The caller frees it. */
} CxPacked;

CX_CHECKED bool cx_packed_write(const CxKit *kit, const char *path, CxPacked *packed,
                                GError **error);

/* Stages the files of the pack at a location, if it is whole and was made for the order's lock.
 * Returns what the pack tells of its sources, as an earlier kit does for cx_assembly_describe. */
CX_CHECKED CxKit *cx_packed_stage(const char *location, const CxKitOrder *order, CxStage *stage,
                                  GError **error);
