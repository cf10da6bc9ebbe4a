/* A table that says how a struct is kept in JSON. */
#pragma once

#include "base/json.h"

#include <stddef.h>

typedef enum {
    CX_FIELD_TEXT,        /* const char *, interned; NULL if it is absent */
    CX_FIELD_NEEDED_TEXT, /* The same, and a file without it is damaged. */
    CX_FIELD_NUMBER,      /* int */
    CX_FIELD_FLAG,        /* bool */
    CX_FIELD_LIST,        /* CxList *, never NULL */
    CX_FIELD_OBJECT,      /* json_t *, never NULL */
    CX_FIELD_PART,        /* A struct with a table of its own. */
} CxFieldType;

/* A table ends with a row of zeros. */
typedef struct CxField {
    const char *key;
    size_t offset;
    CxFieldType type;
    const struct CxField *part;
} CxField;

/* clang-format off */
#define CX_FIELD(holder, name, type) {#name, offsetof(holder, name), CX_FIELD_##type, NULL}
#define CX_PART(holder, name, fields) {#name, offsetof(holder, name), CX_FIELD_PART, fields}
/* clang-format on */

/* Gives a zeroed struct its empty lists and objects, and frees them. */
void cx_fields_init(const CxField *fields, void *holder);
void cx_fields_clear(const CxField *fields, void *holder);
/* Fills a struct that is still empty. Returns the key of a needed text that is absent, or NULL. */
const char *cx_fields_read(const CxField *fields, void *holder, const json_t *json);
json_t *cx_fields_write(const CxField *fields, const void *holder);
