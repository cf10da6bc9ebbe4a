/* From what a board says of its L4T release to a JetPack, and to the boards that run it. */
#pragma once

#include "model/target.h"

/* The L4T version, such as 36.4.3, in the text of /etc/nv_tegra_release; or NULL. So may the text
 * be. */
const char *cx_jetpack_read_l4t(const char *text);
/* The JetPack release with this L4T version, or else the last with its first two fields; or NULL.
 */
const char *cx_jetpack_for_l4t(const char *l4t);
/* CxTarget: every board that runs this L4T version, which may be NULL. */
GPtrArray *cx_jetpack_boards(const char *l4t);
