/* The build that proves a kit. */
#pragma once

#include "model/kit.h"

/* Compiles, device-links and links a kernel with the kit in `kit->dir`, and holds the result to the
 * rules of `check`. */
CX_CHECKED bool cx_self_test(const CxKit *kit, GError **error);
