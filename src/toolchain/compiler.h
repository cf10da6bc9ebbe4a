/* Finding, choosing and questioning the cross compiler. */
#pragma once

#include "base/json.h"
#include "model/artifact.h"
#include "model/target.h"

/* Strings are interned. */
typedef struct {
    const char *cc, *cxx;
    const char *version;
    const char *label; /* Such as "gcc 11.3.0". */
    bool is_clang;
} CxCompiler;

/* The newest major versions that nvcc takes; 0 for no limit. */
typedef struct {
    const char *cuda;
    int gcc, clang;
} CxLimits;

/* By the table of releases; `cuda` may be NULL. */
CxLimits cx_limits_of_release(const char *cuda);
/* By the text of crt/host_config.h. */
CxLimits cx_limits_of_header(const char *cuda, const char *header);

/* `program` is the C or the C++ compiler. Fails if it builds for something else than the target. */
CX_CHECKED bool cx_compiler_identify(CxCompiler *compiler, const char *program,
                                     const CxTarget *target, GError **error);

/* CxCompiler: the one that the request names, or else all that are installed for the target. */
CX_CHECKED GArray *cx_compiler_candidates(const CxTarget *target, const json_t *request,
                                          GError **error);

/* The best that nvcc takes: the one labelled `preferred`, which may be NULL; else one of the
 * board's own major version; else the newest. The error says what to install. */
CX_CHECKED const CxCompiler *cx_compiler_choose(const GArray *candidates, const CxTarget *target,
                                                CxLimits limits, const char *preferred,
                                                GError **error);

/* Not so for NULL, or for a gcc older than the board's, which may not compile its C++ headers. */
bool cx_compiler_suits_board(const CxCompiler *compiler, const CxTarget *target);

/* The download that serves the target on this machine within the limits, if there is one. */
bool cx_compiler_pinned(const CxTarget *target, CxLimits limits, CxArtifact *artifact);

/* The program of that name from the compiler's binutils, such as `ar`; or NULL. */
const char *cx_compiler_tool(const CxCompiler *compiler, const CxTarget *target, const char *name);

/* The installed qemu that runs the target's programs, or NULL. */
const char *cx_emulator_find(const CxTarget *target);
