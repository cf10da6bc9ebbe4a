/* What the board answers when a build asks about the machine. */
#pragma once

#include "model/kit.h"
#include "model/target.h"

/* The rest of the kit is described already, and its sources are staged in `kit->dir`. */
void cx_board_describe(CxKit *kit, const CxTarget *target);
