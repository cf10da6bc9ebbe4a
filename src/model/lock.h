/* cudaxc.lock: for each target, the request and the artifacts that answer it.
 * docs/cudaxc-lock.5.scd describes the format. */
#pragma once

#include "model/artifact.h"

/* One target's entry. Strings are interned, and NULL where they do not apply. */
typedef struct {
    json_t *request;
    CxArtifacts *artifacts;
    const char *cuda;    /* A redist label, or X.Y. */
    const char *flavour; /* tegra, sbsa, unknown, ... */
    const char *jetpack;
    const char *definition; /* As in CxTarget. */
    const char *compiler;   /* Such as "gcc 11.3.0". */
} CxPlan;

CxPlan *cx_plan_new(json_t *request);
void cx_plan_free(CxPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxPlan, cx_plan_free)

/* The entry as it is written in a lock file in `dir`. */
json_t *cx_plan_to_json(const CxPlan *plan, const char *dir);

typedef struct {
    const char *path;
    GHashTable *plans; /* Target name to CxPlan */
} CxLock;

/* A file that does not exist reads as an empty lock. */
CX_CHECKED CxLock *cx_lock_read(const char *path, GError **error);
CX_CHECKED CxLock *cx_lock_parse(const char *text, size_t size, const char *path, GError **error);
void cx_lock_free(CxLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxLock, cx_lock_free)

/* Sets one target's entry in the file as it is now, so that setups side by side lose nothing.
 * A file that says the same already is not touched, whatever its line ends. */
CX_CHECKED bool cx_lock_save(const char *path, const char *target, const CxPlan *plan,
                             GError **error);
