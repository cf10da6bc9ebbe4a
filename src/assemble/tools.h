#pragma once

#include "base/tree.h"
#include "model/kit.h"
#include "model/kit_tools.h"

/* Fills `tools` from the rest of the description and from the staged files. */
void cx_tools_describe(CxKitTools *tools, const CxKit *kit, const CxTree *staged);
