/* Finding and questioning cross compilers. */
#pragma once

#include "model/target.h"

/* Strings are interned. */
typedef struct {
    const char *cc, *cxx;
    const char *version;
    const char *label;  /* Such as "gcc 11.3.0". */
    const char *proper; /* The program that does the compiling, such as cc1plus; or NULL. */
    bool is_clang;
} CxCompiler;

/* `program` is the C or the C++ compiler. Fails if it builds for something else than the target. */
CX_CHECKED bool cx_compiler_identify(CxCompiler *compiler, const char *program,
                                     const CxTarget *target, GError **error);
/* CxCompiler: the one that the request names, or else all that are installed for the target. The
 * request may be NULL. */
CX_CHECKED GArray *cx_compiler_candidates(const CxTarget *target, const CxRequest *request,
                                          GError **error);

/* The program of that name from the compiler's binutils, such as `ar`; or NULL. */
const char *cx_compiler_tool(const CxCompiler *compiler, const CxTarget *target, const char *name);

/* The installed qemu that runs the target's programs, or NULL. */
const char *cx_emulator_find(const CxTarget *target);
