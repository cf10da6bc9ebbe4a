/* From what a board says of its L4T release to a JetPack, and to the boards that run it. */
#pragma once

#include "model/target.h"

#define CX_L4T_FILE "etc/nv_tegra_release"

/* The L4T version in that file's text, such as 36.4.3. NULL if it has none, or if the text is NULL.
 */
const char *cx_jetpack_read_l4t(const char *text);
/* The JetPack release with this L4T version, or else the last with its first two fields; or NULL.
 */
const char *cx_jetpack_for_l4t(const char *l4t);
/* CxTarget: every board that runs this L4T version, which may be NULL. */
GPtrArray *cx_jetpack_boards(const char *l4t);
