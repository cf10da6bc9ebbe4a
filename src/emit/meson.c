/* Meson's cross file. */
#include "emit/emitter.h"

bool cx_emit_meson(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_json_set_text(values, "system", kit->android_abi ? "android" : "linux");
    cx_json_set_text(values, "cpu_family", kit->cpu_family);
    json_object_set_new(values, "cmake", json_boolean(kit->has_cmake));
    return cx_stage_render(stage, "meson.ini", values, "meson.ini", error);
}
