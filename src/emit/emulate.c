/* bin/emulate, which runs the target's programs under qemu. */
#include "emit/emitter.h"

bool cx_emit_emulate(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_emit_set_paths(values, "run_dirs", kit, kit->search.run_dirs);
    return !json_object_get(values, "qemu") ||
           cx_stage_render(stage, "emulate.sh", values, "bin/emulate", error);
}
