/* What the user asks of a kit: the options of `setup` that the lock remembers.
 *
 * A request is a JSON object from option name to a string or a list of strings, in normal form.
 * An empty value means that the option was given to clear what the lock holds. */
#pragma once

#include "base/json.h"

/* Adds one occurrence of an option, as typed. */
CX_CHECKED bool cx_request_add(json_t *request, const char *option, const char *value,
                               GError **error);

/* The locked request, which may be NULL, with the given options in place of its own. */
json_t *cx_request_merge(const json_t *locked, const json_t *given);

/* Whether the two agree in the options named in a list of words. */
bool cx_request_agrees(const json_t *a, const json_t *b, const char *options);

/* One line for each option that differs, such as "--with: cublas -> cublas,nvrtc". */
CxList *cx_request_changes(const json_t *before, const json_t *after);

/* The form in a lock file in `dir`. */
json_t *cx_request_store(const json_t *request, const char *dir);
CX_CHECKED json_t *cx_request_restore(const json_t *stored, const char *dir, GError **error);
