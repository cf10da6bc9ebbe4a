/* What lets CMake and the shims tell that a kit is stale, or is a copy. */
#include "emit/emitter.h"

#include "model/location.h"

bool cx_emit_current(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_json_set_text(values, "lock", cx_location_restore(kit->lock, kit->location));
    cx_stage_write_text(stage, ".location", kit->location);
    return cx_stage_render(stage, "current.cmake", values, "current.cmake", error);
}
