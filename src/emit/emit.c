/* The values for the templates in toolchains/templates/. */
#include "assemble/assembly.h"

#include "base/process.h"

static void set_paths(const CxAssembly *assembly, json_t *values, const char *key,
                      const CxList *paths)
{
    g_autoptr(CxList) final = cx_list_new();
    CX_EACH (const char *, path, paths)
        cx_list_add(final, cx_assembly_final(assembly, path));
    cx_json_set_list(values, key, final);
}

static void add_variable(json_t *values, const char *variable, const char *path)
{
    json_t *pin = cx_json_add_object(values, "pins");
    cx_json_set_text(pin, "variable", variable);
    cx_json_set_text(pin, "path", path);
}

static void add_libraries(const CxAssembly *assembly, json_t *values)
{
    g_autoptr(CxList) absent = cx_list_new();
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        const char *path = cx_json_text(assembly->kit->libraries, library->name);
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

static json_t *gather_values(const CxAssembly *assembly)
{
    const CxTarget *target = assembly->target;
    const char *place = assembly->stage->place;
    const char *family = cx_target_get(target, "cpu-family");
    bool is_native = cx_target_is_native(target);
    g_autoptr(CxList) with = cx_json_list(assembly->request, "with");
    json_t *values =
        json_pack("{sbsbsbsb}", "isolated", assembly->is_isolated, "native", is_native, "android",
                  target->android,
                  /* Make and the shell split $CC at blanks, so then it is found on PATH. */
                  "plain_path", !cx_text_capture(place, "([^-\\w/.@+~%\\x80-\\xff])"));
    cx_json_set_text(values, "kit", place);
    cx_json_set_text(values, "target", target->name);
    cx_json_set_text(values, "triple", target->triple);
    cx_json_set_text(values, "tree", target->cuda_folder);
    cx_json_set_text(values, "cpu", target->cpu);
    cx_json_set_text(values, "cpu_family", family ? family : target->cpu);
    cx_json_set_text(values, "system", target->android ? "android" : "linux");
    cx_json_set_text(values, "abi", cx_target_get(target, "android-abi"));
    cx_json_set_text(values, "android_arch", cx_target_get(target, "android-arch"));
    cx_json_set_text(values, "api", assembly->api);
    cx_json_set_text(values, "cmake", cx_process_find("cmake") ? "cmake" : NULL);
    cx_json_set_text(values, "gpus",
                     assembly->kit->gpu->len ? cx_list_join(assembly->kit->gpu, ";") : NULL);
    cx_json_set_list(values, "with", with);
    cx_json_set_list(values, "prefixes", assembly->prefixes);
    if (assembly->sysroot)
        cx_json_set_text(values, "sysroot", cx_assembly_final(assembly, assembly->sysroot));
    if (assembly->libc_root)
        cx_json_set_text(values, "libc_root", cx_assembly_final(assembly, assembly->libc_root));
    if (assembly->libc_root && !is_native)
        cx_json_set_text(values, "qemu", cx_emulator_find(target));
    set_paths(assembly, values, "run_dirs", assembly->run_dirs);
    add_libraries(assembly, values);
    return values;
}

bool cx_emit(CxAssembly *assembly, GError **error)
{
    g_autoptr(json_t) values = gather_values(assembly);
    static const char *const files[] = {"meson.ini", "toolchain.cmake", "explain.cmake", "env.sh"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (!cx_assembly_render(assembly, files[i], values, files[i], error))
            return false;
    return !json_object_get(values, "qemu") ||
           cx_assembly_render(assembly, "emulate.sh", values, "bin/emulate", error);
}
