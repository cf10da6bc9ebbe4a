/* Turns a request into the artifacts of a lock entry, from whichever sources serve it. */
#pragma once

#include "model/lock.h"
#include "source/contents.h"

/* The locked plan, which may be NULL, stands where the request and the local files it names are
 * unchanged; else as much of it stays as the change allows. With `peek` false, no local archive is
 * unpacked, and they are trusted to be complete. */
CX_CHECKED CxPlan *cx_plan_resolve(CxContents *contents, json_t *request, const CxPlan *locked,
                                   bool peek, GError **error);
