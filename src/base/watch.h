/* Saves a result that was worked out from a folder, with the state of every path that the work has
 * looked at. A name cannot come or go without a change to its folder's state, so asking those paths
 * again tells whether the result still holds, and no folder needs to be listed. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>

typedef struct CxWatch CxWatch;

CxWatch *cx_watch_new(void);
void cx_watch_free(CxWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxWatch, cx_watch_free)

/* `path` is absolute, and `status` is what lstat said of it, or NULL if that failed. Both functions
 * do nothing if `watch` is NULL. */
void cx_watch_add(CxWatch *watch, const char *path, const struct stat *status);
/* Keeps the result from being saved. */
void cx_watch_spoil(CxWatch *watch);

/* This is a saving only, so failing is no error. Nothing is saved if a path has changed so lately
 * that another change could get the same time. */
void cx_watch_save(CxWatch *watch, const char *file, const char *result);
/* The saved result, interned, if every path is as it was; else NULL. */
const char *cx_watch_recall(const char *file);
