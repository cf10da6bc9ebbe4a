/* What a server is asked for: the parts of CUDA that local sources do not give. */
#pragma once

#include "model/artifact.h"
#include "model/catalogue.h"
#include "model/target.h"
#include "store/cache.h"

typedef struct {
    CxCache *cache;
    const CxTarget *target;
    const char *cuda; /* A redist label, or X.Y. */
    const CxSelection *selection;
    CxArtifacts *artifacts; /* The answer is added here. */
} CxServerQuery;
