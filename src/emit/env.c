/* env.sh: the one description of the environment, which `cudaxc run` reads too. */
#include "emit/emitter.h"

bool cx_emit_env(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    /* Make and the shell split $CC at blanks, so then it is found on PATH. */
    bool is_plain = !cx_text_capture(kit->location, "([^-\\w/.@+~%\\x80-\\xff])");
    json_object_set_new(values, "plain_path", json_boolean(is_plain));
    return cx_stage_render(stage, "env.sh", values, "env.sh", error);
}
