/* From a final plan to the complete description of a kit, in three steps. */
#pragma once

#include "base/stage.h"
#include "model/kit.h"
#include "model/lock.h"
#include "source/contents.h"
#include "toolchain/compiler.h"

typedef struct {
    CxContents *contents;
    const CxPlan *plan;
    const CxArtifacts *artifacts; /* Those of the plan that this machine uses. */
    const CxCompiler *installed;  /* NULL where the plan downloads the compiler. */
    const char *place, *lock;
    json_t *lock_entry; /* The plan as that lock has it, or will. */
    const char *pack;   /* The location of a pack that stands in for the sources; or NULL. */
} CxKitOrder;

/* Where the compiler comes from, in words for the user. */
const char *cx_assembly_compiler_origin(const CxArtifacts *artifacts, const CxRequest *request);

/* All that is known of the kit before an archive is opened, with the two keys that tell whether an
 * earlier kit is up to date. */
CX_CHECKED CxKit *cx_assembly_outline(const CxKitOrder *order, GError **error);

/* Stages the files that come from sources. If `earlier` is not NULL, they are taken over from that
 * kit, which needs neither the cache nor the sources. A pack's are staged by cx_packed_stage. */
CX_CHECKED bool cx_assembly_stage(const CxKitOrder *order, const CxKit *earlier, CxStage *stage,
                                  GError **error);

/* Completes the outline from what was staged. Writes nothing. */
CX_CHECKED bool cx_assembly_describe(const CxKitOrder *order, const CxKit *earlier,
                                     const CxStage *stage, CxKit *kit, GError **error);
