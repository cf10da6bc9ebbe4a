/* Debian package indexes and their dependencies. The only module that knows libsolv. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* All strings are interned. */
typedef struct {
    const char *name, *version;
    const char *base, *file; /* The repository, and the path in it. */
    const char *sha256;      /* NULL if the index gives none. */
    guint64 size;
} CxPackage;

typedef struct CxSolver CxSolver;

CxSolver *cx_solver_new(const char *architecture);
void cx_solver_free(CxSolver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxSolver, cx_solver_free)

/* Adds the text of a Packages file. */
CX_CHECKED bool cx_solver_add(CxSolver *solver, const char *base, const GString *index,
                              GError **error);

/* The newest package of this name, without what it depends on. */
bool cx_solver_find(CxSolver *solver, const char *name, CxPackage *package);

/* The named packages and all that they depend on, sorted by name, as CxPackage. Packages that
 * match `assumed` count as present unless they are named. Where there is a choice, versions that
 * start with `preferred`, which may be NULL, win. */
CX_CHECKED GArray *cx_solver_solve(CxSolver *solver, const CxList *names, const CxList *assumed,
                                   const char *preferred, GError **error);
