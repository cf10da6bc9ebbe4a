/* A repository as apt's one-line format names it: `[deb] [OPTIONS] URL SUITE [COMPONENT...]`. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *base, *suite; /* A location, and a name or the folder of a flat repository. */
    CxList *components;
    CxList *architectures;       /* Of `arch`. */
    CxList *keys, *fingerprints; /* The files and the fingerprints of `signed-by`. */
    bool may_be_expired;         /* `check-valid-until=no` */
} CxAptLine;

/* Options that bear only on apt itself are passed over. So is `trusted`: a signature is a must. */
CX_CHECKED CxAptLine *cx_apt_line_parse(const char *text, GError **error);
void cx_apt_line_free(CxAptLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxAptLine, cx_apt_line_free)

/* The one spelling of a line, interned, with absolute paths and without a password. It may hold
 * commas among its options. */
CX_CHECKED const char *cx_apt_line_normal(const char *text, GError **error);

/* A normal line as it is written in a file in `dir`, and back. */
const char *cx_apt_line_store(const char *normal, const char *dir);
const char *cx_apt_line_restore(const char *stored, const char *dir);

/* The key files that a normal line names. */
CxList *cx_apt_line_keys(const char *normal);

/* The lines in a value of a target file, which has commas between them. The value may be NULL. */
CxList *cx_apt_lines_split(const char *value);
/* Such a value, with the relative paths of its keys taken to start in `dir`. */
const char *cx_apt_lines_anchor(const char *value, const char *dir);
