/* A listing: the versioned text form of a tree whose files lie under one folder. */
#pragma once

#include "base/tree.h"

char *cx_listing_dump(const CxTree *tree);
CX_CHECKED CxTree *cx_listing_parse(const char *text, const char *dir, GError **error);
CX_CHECKED CxTree *cx_listing_load(const char *path, const char *dir, GError **error);

/* The entry lasts only for the call. False, with the error set, ends the reading. */
typedef bool CxListingVisit(const CxEntry *entry, void *data, GError **error);
/* Reads a listing one entry at a time, without holding it. */
CX_CHECKED bool cx_listing_each(const char *path, const char *dir, CxListingVisit *visit,
                                void *data, GError **error);
