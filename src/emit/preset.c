#include "emit/preset.h"

#include "base/fs.h"

#include <stdlib.h>
#include <string.h>

#define PRESETS "CMakeUserPresets.json"

/* The first version of the format with `toolchainFile`: that of CMake 3.21. */
enum { PRESETS_VERSION = 3 };

static json_t *find_preset(const json_t *file, const char *name)
{
    size_t index;
    json_t *preset;
    json_array_foreach (json_object_get(file, "configurePresets"), index, preset)
        if (cx_json_text(preset, "name") == name)
            return preset;
    return NULL;
}

const char *cx_preset_write(const CxKit *kit, GError **error)
{
    const char *name = cx_format("cudaxc-%s", kit->target);
    g_autoptr(json_t) file = cx_fs_exists(PRESETS) ? cx_json_read(PRESETS, error) : json_object();
    g_autoptr(json_t) shared = cx_json_read("CMakePresets.json", NULL);
    if (!file)
        return NULL;
    json_t *preset = find_preset(file, name);
    json_t *presets = json_object_get(file, "configurePresets");
    if (presets && !json_is_array(presets))
        return cx_fail_null(error, PRESETS ": configurePresets is no list; mend the file");
    if (find_preset(shared, name) ||
        (preset && !json_object_get(json_object_get(preset, "vendor"), "cudaxc")))
        return cx_fail_null(
            error, "the project has a preset %s of its own, which stays; rename it to get cudaxc's",
            name);

    g_autoptr(json_t) before = json_deep_copy(file);
    if (json_integer_value(json_object_get(file, "version")) < PRESETS_VERSION)
        json_object_set_new(file, "version", json_integer(PRESETS_VERSION));
    if (!preset) {
        preset = cx_json_add_object(file, "configurePresets");
        cx_json_set_text(preset, "name", name);
        cx_json_set_text(preset, "displayName", cx_format("%s (cudaxc)", kit->target));
        cx_json_set_text(preset, "binaryDir", cx_format("${sourceDir}/build-%s", kit->target));
        json_object_set_new(preset, "vendor", json_pack("{s{}}", "cudaxc"));
    }
    const char *inside = cx_path_below(kit->dir, cx_path_real("."));
    cx_json_set_text(preset, "toolchainFile",
                     cx_format("%s%s/toolchain.cmake", inside ? "${sourceDir}/" : "",
                               inside ? inside : kit->dir));
    if (json_equal(file, before))
        return name;
    /* Not sorted: the user's keys keep their order. */
    char *dumped = json_dumps(file, JSON_INDENT(2));
    const char *text = cx_format("%s\n", dumped);
    free(dumped);
    return cx_fs_write(cx_path_real(PRESETS), text, strlen(text), error) ? name : NULL;
}
