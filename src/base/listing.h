/* A listing: the versioned text form of a tree whose files lie under one folder. */
#pragma once

#include "base/tree.h"

char *cx_listing_dump(const CxTree *tree);
CX_CHECKED CxTree *cx_listing_parse(const char *text, const char *dir, GError **error);
CX_CHECKED CxTree *cx_listing_load(const char *path, const char *dir, GError **error);

/* A long listing can be read in parts, each by another thread. There is at least one. */
typedef struct {
    guint number, count;
} CxListingPart;
guint cx_listing_count_parts(const char *path);

/* The entry lasts only for the call. */
typedef void CxListingVisit(const CxEntry *entry, void *data);
/* Reads a part one entry at a time, without holding it. */
CX_CHECKED bool cx_listing_each(const char *path, const char *dir, CxListingPart part,
                                CxListingVisit *visit, void *data, GError **error);
