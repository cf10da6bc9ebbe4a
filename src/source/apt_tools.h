/* The programs that a kit takes from a distribution's repository: its gcc and binutils, and qemu.
 * They are chosen for every build machine, so that one lock serves them all. */
#pragma once

#include "model/request.h"
#include "model/target.h"
#include "store/cache.h"

typedef struct {
    CxCache *cache;
    const CxTarget *target;
    const CxRequest *request;
    /* The text of that file in the board's root, or NULL. Where cudaxc knows the repository of its
     * distribution, that serves in place of the target's; those of --apt win over both. */
    const char *os_release;
    CxArtifacts *artifacts; /* The answer is added here. */
} CxToolQuery;

/* Adds the board's gcc, or the nearest older one up to `newest_gcc`, with binutils and the
 * libraries that they run with. `board_gcc` 0 stands for the distribution's default, and
 * `newest_gcc` 0 for no limit. A build machine for which there is none gets none, without an error.
 */
CX_CHECKED bool cx_apt_resolve_compiler(const CxToolQuery *query, int board_gcc, int newest_gcc,
                                        GError **error);

/* The g++ package for a build machine, or NULL. `version`, unless NULL, gets a text like 12.2.0. */
const CxArtifact *cx_apt_find_compiler(const CxArtifacts *artifacts, const char *host_cpu,
                                       const char **version);

/* Adds the package of static qemu programs for each build machine that cannot run the target's
 * programs itself. Fails if this machine is left without. */
CX_CHECKED bool cx_apt_resolve_emulator(const CxToolQuery *query, GError **error);
