/* The INI dialect of target files and of the built-in data.
 *
 * GKeyFile would let a repeated key win silently, keep a trailing comment in the value and give
 * no line numbers, and these files are typed by hand. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* All strings are interned. Section names and keys are in lower case, except `title`. */
typedef struct {
    const char *key, *value;
    int line;
} CxIniPair;

typedef struct {
    const char *name;
    const char *title; /* The name as written. */
    GPtrArray *pairs;  /* CxIniPair, in the file's order */
    int line;
} CxIniSection;

/* CxIniSection, in the file's order. */
typedef GPtrArray CxIni;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxIni, g_ptr_array_unref)

/* `#` or `;` starts a comment at the start of a line, `#` also after a blank. A value that ends in
 * a comma goes on in the next line. Quotes around a value are dropped. */
CX_CHECKED CxIni *cx_ini_parse(const char *text, size_t size, const char *origin, GError **error);

const CxIniSection *cx_ini_section(const CxIni *ini, const char *name);
/* NULL for a missing key, an empty value or a NULL section. */
const char *cx_ini_get(const CxIniSection *section, const char *key);
