/* What an audit has found. */
#pragma once

#include "base/text.h"

/* Strings are interned. */
typedef struct {
    const char *rule, *file, *message;
    bool is_error;
} CxFinding;

typedef struct {
    const char *rule, *reason;
} CxSkippedRule;

typedef struct {
    GArray *findings;   /* CxFinding */
    GArray *skipped;    /* CxSkippedRule: those for which the kit does not know enough */
    CxList *unreadable; /* A message for each file that could not be checked. */
    guint files;        /* How many were checked. */
} CxReport;
