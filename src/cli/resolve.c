#include "cli/command.h"

#include "base/fs.h"
#include "cli/output.h"
#include "source/layout.h"
#include "source/toolkit.h"
#include "source/validate.h"

static char *from;

static const GOptionEntry options[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
     "The toolkit (default: the first installed one with the target)", "DIR"},
    G_OPTION_ENTRY_NULL,
};

static bool find_toolkit(CxToolkit *toolkit, const CxTarget *target, GError **error)
{
    if (from)
        return cx_toolkit_inspect(toolkit, from, target, error);
    g_autoptr(CxList) dirs = cx_toolkit_candidates();
    CX_EACH (const char *, dir, dirs)
        if (cx_toolkit_inspect(toolkit, dir, target, NULL))
            return true;
    return cx_fail(
        error, "no installed toolkit has targets/%s%s; name one with --from%s", target->cuda_folder,
        dirs->len ? cx_format(" (looked in %s)", cx_list_join(dirs, ", ")) : "",
        target->android ? ", since NVIDIA offers no public download for Android"
                        : cx_format(", or let 'cudaxc setup %s' download CUDA", target->name));
}

static json_t *find_libraries(const CxToolkit *toolkit, const CxTarget *target, GError **error)
{
    g_autoptr(CxTree) files = cx_tree_new();
    g_autoptr(CxTree) cuda = cx_tree_new();
    cx_toolkit_scan(toolkit, target, files);
    cx_layout_add(
        cuda, files,
        &(CxArtifact){.name = "toolkit", .location = toolkit->home, .role = CX_ROLE_TARGET},
        target);
    g_autoptr(json_t) libraries = json_object();
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        const char *path = cx_layout_find_library(cuda, library);
        if (!path)
            continue;
        if (!cx_validate_library(cuda, path, target, error))
            return NULL;
        const char *named = cx_format("%s/%s", toolkit->library_dir, cx_text_after(path, "lib/"));
        cx_json_set_text(libraries, library->name,
                         cx_fs_exists(named) ? named : cx_tree_file(cuda, path)->source);
    }
    return g_steal_pointer(&libraries);
}

static bool run(CxCall *call, GError **error)
{
    g_autoptr(CxTarget) target = cx_target_load(call->arguments->pdata[0], NULL, error);
    CxToolkit toolkit;
    g_autoptr(json_t) libraries = target && find_toolkit(&toolkit, target, error)
                                      ? find_libraries(&toolkit, target, error)
                                      : NULL;
    if (!libraries)
        return false;
    const char *const facts[][2] = {
        {"cuda_version", toolkit.version},    {"target_dir", toolkit.target_dir},
        {"include_dir", toolkit.include_dir}, {"library_dir", toolkit.library_dir},
        {"stub_dir", toolkit.stub_dir},
    };
    g_autoptr(json_t) result = json_pack("{sOsn}", "libraries", libraries, "stub_dir");
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        cx_json_set_text(result, facts[i][0], facts[i][1]);
        if (!call->json)
            cx_print("%-14s%s\n", facts[i][0],
                     facts[i][1] ? facts[i][1] : "none; setup generates the stub");
    }
    const char *name;
    json_t *path;
    if (call->json)
        cx_print_json(result);
    else
        json_object_foreach (libraries, name, path)
            cx_print("  %-25s%s\n", name, json_string_value(path));
    return true;
}

const CxCommand cx_command_resolve = {
    .name = "resolve",
    .parameters = "TARGET",
    .summary = "Find and validate a target's folders in an installed toolkit",
    .example = "cudaxc resolve aarch64-linux --from /usr/local/cuda",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
