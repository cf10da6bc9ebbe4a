/* Templates, whose values are always quoted for the language of the file.
 *
 *   {{name}}               the value; the template supplies the quotes around it
 *   {{#name}}...{{/name}}  once for each item of a list, or once for any other true value;
 *                          inside, {{.}} is the item and an object's keys are names
 *   {{^name}}...{{/name}}  once for a missing or false value, or an empty list
 *
 * A line with nothing but a section mark leaves no trace. */
#pragma once

#include "base/json.h"

typedef enum {
    CX_QUOTE_SHELL,      /* for use inside '...' */
    CX_QUOTE_CMAKE,      /* inside "..." */
    CX_QUOTE_MESON,      /* inside '''...''', since machine files know no escapes */
    CX_QUOTE_PKG_CONFIG, /* bare */
    CX_QUOTE_NAME,       /* identifiers and plain relative paths, in any language */
} CxQuote;

/* Fails for a value that the language cannot hold. */
CX_CHECKED char *cx_template_render(const char *template, const json_t *values, CxQuote quote,
                                    GError **error);
