/* The build that proves a kit. */
#pragma once

#include "model/kit.h"

/* Compiles, device-links and links a kernel with the kit in `kit->dir`, and holds the result to the
 * rules of `check`. */
CX_CHECKED bool cx_self_test(const CxKit *kit, GError **error);

/* nvcc 11 and later cannot compile a kernel for 32-bit Arm. Such a kit is proved with plain C. */
bool cx_self_test_has_kernels(const CxKit *kit);
