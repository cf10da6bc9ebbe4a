/* toolchain.cmake, and the file that explains what a project misses in the kit. */
#include "emit/emitter.h"

static void add_variable(json_t *values, const char *variable, const char *path)
{
    json_t *pin = cx_json_add_object(values, "pins");
    cx_json_set_text(pin, "variable", variable);
    cx_json_set_text(pin, "path", path);
}

static void add_libraries(const CxKit *kit, json_t *values)
{
    g_autoptr(CxList) absent = cx_list_new();
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        const char *path = cx_json_text(kit->libraries, library->name);
        if (!library->files->len)
            continue;
        if (!path) {
            cx_list_add(absent, library->name);
            continue;
        }
        g_autoptr(CxList) variables = cx_list_words(cx_ini_get(library->facts, "cmake"));
        cx_list_addf(variables, "CUDA_%s_LIBRARY", library->name);
        CX_EACH (const char *, variable, variables)
            add_variable(values, variable, path);
    }
    cx_json_set_list(values, "absent", absent);
}

bool cx_emit_cmake(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_json_set_text(values, "abi", kit->android_abi);
    cx_json_set_text(values, "android_arch", kit->android_arch);
    cx_json_set_text(values, "api", kit->api);
    cx_json_set_text(values, "gpus", kit->gpu->len ? cx_list_join(kit->gpu, ";") : NULL);
    cx_json_set_list(values, "with", kit->with);
    cx_json_set_list(values, "prefixes", kit->search.prefixes);
    add_libraries(kit, values);
    return cx_stage_render(stage, "toolchain.cmake", values, "toolchain.cmake", error) &&
           cx_stage_render(stage, "explain.cmake", values, "explain.cmake", error);
}
