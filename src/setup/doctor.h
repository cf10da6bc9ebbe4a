/* What this machine has and lacks, found without the network. */
#pragma once

#include "model/kit.h"
#include "model/target.h"
#include "store/cache.h"

/* Strings are interned. */
typedef struct {
    const char *subject; /* Such as "compiler". */
    const char *text;
    const char *remedy; /* NULL where all is well. */
} CxDiagnosis;

/* Each appends CxDiagnosis. */
void cx_doctor_machine(GArray *found, const CxCache *cache);
void cx_doctor_target(GArray *found, const CxTarget *target);
void cx_doctor_kit(GArray *found, const char *dir);
