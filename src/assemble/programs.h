/* Chooses the programs of the sysroot that builds are given in place of the build machine's. */
#pragma once

#include "model/kit.h"

/* The kit has its sysroot staged in `kit->dir`, and its prefixes described. */
void cx_programs_describe(CxKit *kit);
