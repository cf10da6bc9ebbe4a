/* What `setup`, `add` and `remove` print. */
#pragma once

#include "setup/setup.h"

json_t *cx_outcome_json(const CxSetup *setup, const CxCache *cache);
/* The plan after a dry run, and else the kit with what to type next. `preset` may be NULL. */
void cx_outcome_print(const CxSetup *setup, const CxCache *cache, const char *preset);
