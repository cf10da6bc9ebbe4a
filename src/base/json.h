/* JSON through jansson, with cudaxc's errors and lists. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The top value must be an object. A web page and a merge conflict are named as such. */
CX_CHECKED json_t *cx_json_parse(const char *text, size_t size, const char *origin, GError **error);
CX_CHECKED json_t *cx_json_read(const char *path, GError **error);

/* Sorted keys, indented, with a final newline. */
char *cx_json_dump(const json_t *value);

/* Fails unless the object's "format" is a number from 1 to `newest`. */
CX_CHECKED bool cx_json_check_format(const json_t *object, int newest, const char *origin,
                                     GError **error);

/* The string under a key, interned; NULL if there is none. */
const char *cx_json_text(const json_t *object, const char *key);
/* The strings in the array under a key; empty if there is none. */
CxList *cx_json_list(const json_t *object, const char *key);

/* The sorted keys of an object, which may be NULL. */
CxList *cx_json_keys(const json_t *object);
/* Bytes that are not UTF-8 are replaced. NULL text sets nothing. */
void cx_json_set_text(json_t *object, const char *key, const char *text);
void cx_json_set_list(json_t *object, const char *key, const CxList *list);
/* Appends a new object to the array under a key, which is made if need be, and returns it. */
json_t *cx_json_add_object(json_t *object, const char *key);
