#include "assemble/cuda.h"

#include "base/fs.h"
#include "base/process.h"
#include "source/layout.h"
#include "source/toolkit.h"
#include "source/validate.h"

#include <string.h>

static const struct {
    const char *path, *package;
} essentials[] = {
    {"bin/nvcc", "nvcc for this machine"},
    {"bin/ptxas", "nvcc for this machine"},
    {"nvvm/bin/cicc", "NVVM for this machine (libnvvm, cuda-nvvm or nvidia-nvvm)"},
    {"include/cuda_runtime.h", "the runtime's development files"},
    {"include/crt/host_config.h", "crt (before CUDA 13: the target's nvcc package)"},
};

static bool is_wanted_header(const CxSelection *selection, const char *top)
{
    bool is_claimed = false;
    CX_EACH (const CxIniSection *, component, cx_catalogue_components()) {
        if (!cx_component_has_header(component, top))
            continue;
        if (cx_ini_get(component, "keep-headers") ||
            g_ptr_array_find(selection->components, component, NULL))
            return true;
        is_claimed = true;
    }
    return !is_claimed;
}

/* Spare headers stand in name by name, so that no folder mixes two sources. */
static void choose_headers(const CxTree *cuda, const CxSelection *selection, CxTree *chosen)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    static const char *const dirs[] = {"include/", "spare-include/"};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
        const char *top = NULL;
        bool is_wanted = false;
        CX_EACH (const CxEntry *, entry, cuda->entries) {
            const char *name = cx_text_after(entry->path, dirs[i]);
            if (name && !(top && cx_path_below(name, top))) {
                top = cx_path_top(name);
                is_wanted =
                    is_wanted_header(selection, top) && !(i && g_hash_table_contains(own, top));
                if (!i)
                    g_hash_table_add(own, (void *)top);
            }
            if (name && is_wanted)
                cx_tree_put(chosen, strstr(entry->path, "include/"), entry);
        }
    }
}

static bool is_wanted_library(const CxSelection *selection, const char *path)
{
    if (g_str_has_prefix(path, "lib/cmake/"))
        return true;
    const CxLibrary *library = cx_catalogue_for_file(cx_path_name(path));
    if (library)
        return g_ptr_array_find(selection->libraries, library, NULL);
    CX_EACH (const CxIniSection *, component, selection->components)
        if (cx_layout_is_component_file(component, cx_path_name(path)))
            return true;
    return false;
}

static bool choose_libraries(const CxTree *cuda, const CxSelection *selection,
                             const CxTarget *target, CxTree *chosen, GError **error)
{
    CX_EACH (const CxEntry *, entry, cuda->entries) {
        if (!g_str_has_prefix(entry->path, "lib/") || !is_wanted_library(selection, entry->path) ||
            !cx_tree_file(cuda, entry->path))
            continue;
        if (!g_str_has_prefix(entry->path, "lib/cmake/") &&
            !cx_validate_library(cuda, entry->path, target, error))
            return false;
        /* A link may lead to a name that is not taken itself. */
        bool keeps_link =
            entry->link && is_wanted_library(selection, cx_tree_file(cuda, entry->path)->path);
        cx_tree_put(chosen, entry->path, keeps_link ? entry : cx_tree_file(cuda, entry->path));
    }
    CX_EACH (const CxLibrary *, library, selection->libraries) {
        const char *found = cx_layout_find_library(chosen, library);
        const char *version = found ? strstr(found, ".so.") : NULL;
        if (version)
            cx_tree_put_link(chosen, cx_format("%.*s.so", (int)(version - found), found),
                             cx_path_name(found));
    }
    return true;
}

static bool check_complete(const CxTree *chosen, const CxTree *cuda, const CxSelection *selection,
                           GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(essentials); i++)
        if (!cx_tree_get(g_str_has_prefix(essentials[i].path, "include/") ? chosen : cuda,
                         essentials[i].path))
            return cx_fail(error, "CUDA's files lack %s; add the package of %s with --from",
                           essentials[i].path, essentials[i].package);
    CX_EACH (const CxLibrary *, library, selection->required)
        if (!cx_layout_has(chosen, library))
            return cx_fail(error,
                           "CUDA's files lack %s (%s); add its packages with --from, or leave it "
                           "out of --with",
                           library->name,
                           library->files->len ? cx_library_path(library, library->files->pdata[0])
                                               : cx_ini_get(library->facts, "header"));
    return true;
}

bool cx_cuda_stage(CxStage *stage, const CxTarget *target, const CxTree *cuda,
                   const CxList *libraries, GError **error)
{
    const char *version = cx_layout_version(cuda);
    if (!version)
        return cx_fail(error, "CUDA's files lack include/cuda_runtime_api.h; add the runtime's "
                              "development package with --from");
    g_autoptr(CxSelection) selection = cx_selection_new(libraries, version, error);
    g_autoptr(CxTree) chosen = cx_tree_new();
    if (!selection)
        return false;
    choose_headers(cuda, selection, chosen);
    if (!choose_libraries(cuda, selection, target, chosen, error) ||
        !check_complete(chosen, cuda, selection, error))
        return false;
    cx_stage_put_tree(stage, cx_format("cuda/targets/%s", target->cuda_folder), chosen);
    CX_EACH (const CxEntry *, entry, cuda->entries) {
        if (g_str_has_prefix(entry->path, "licenses/"))
            cx_stage_put(stage, entry->path, entry);
        else if (g_str_equal(entry->path, "bin/nvcc"))
            cx_stage_put(stage, CX_REAL_NVCC, entry);
        else if (cx_path_below(entry->path, "bin") || cx_path_below(entry->path, "nvvm") ||
                 cx_path_below(entry->path, "samples"))
            cx_stage_put(stage, cx_format("cuda/%s", entry->path), entry);
    }
    return cx_stage_check(stage, error);
}

static bool check_gpus(const CxKit *kit, const char *nvcc, GError **error)
{
    g_autoptr(CxList) command = cx_process_command(nvcc, "--list-gpu-code", NULL);
    g_autofree char *output = kit->gpu->len ? cx_process_run(NULL, command, NULL) : NULL;
    if (!output) /* Before CUDA 11.1 nvcc cannot tell, and the self-test finds out. */
        return true;
    g_autofree char *numbers = cx_text_replace(output, "sm_", "");
    g_autoptr(CxList) known = cx_list_words(numbers);
    cx_list_sort_versions(known);
    CX_EACH (const char *, gpu, kit->gpu)
        if (!cx_list_has(known, cx_format("%d", cx_text_number(gpu))))
            return cx_fail(error,
                           "nvcc %s cannot build for the GPU sm_%s, only for %s; choose another "
                           "with --gpu, or another release with --cuda",
                           cx_version_fields(kit->cuda_version, 2), gpu, cx_list_join(known, ", "));
    return true;
}

/* Notes which libraries the kit has. A stub that is yet to be generated counts. */
static void list_libraries(CxKit *kit, const CxTree *staged)
{
    const char *dir = kit->target_dir;
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        const char *proof = cx_library_header(library);
        const char *header = proof ? cx_format("%s/%s", dir, proof) : NULL;
        bool has_header = header && cx_tree_get(staged, header);
        if (has_header && !library->files->len)
            cx_json_set_text(kit->libraries, library->name, header);
        CX_EACH (const char *, file, library->files) {
            const char *path = cx_format("%s/%s", dir, cx_library_path(library, file));
            if (!cx_kit_has(kit, library->name) && (has_header || cx_tree_get(staged, path)))
                cx_json_set_text(kit->libraries, library->name, path);
        }
    }
    /* A group, such as tensorrt, is whole or absent. */
    CX_EACH (const CxLibrary *, library, cx_catalogue())
        if (!library->files->len && library->needs->len &&
            !cx_kit_has(kit, cx_catalogue_find(cx_list_last(library->needs))->name))
            json_object_del(kit->libraries, library->name);
}

static void list_aliases(CxKit *kit, const CxTarget *target)
{
    const char *aliases[] = {cx_target_get(target, "tree-alias"),
                             cx_target_build(target, kit->cuda_version, "tree")};
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (aliases[i] && !g_str_equal(aliases[i], target->cuda_folder))
            cx_list_add_new(kit->target_aliases, aliases[i]);
}

bool cx_cuda_describe(CxKit *kit, const CxTarget *target, const CxTree *staged, GError **error)
{
    g_autofree char *header =
        cx_tree_read(staged, cx_kit_in_target(kit, "include/cuda_runtime_api.h"));
    const char *release = cx_layout_header_version(header);
    const char *nvcc = cx_kit_path(kit, CX_REAL_NVCC);
    if (!(kit->nvcc_version = cx_toolkit_nvcc_version(nvcc, error)))
        return false;
    if (!cx_version_agrees(kit->nvcc_version, release, 2))
        return cx_fail(error,
                       "nvcc is of CUDA %s, but the target's headers are of CUDA %s; give both "
                       "from one release",
                       cx_version_fields(kit->nvcc_version, 2), release);
    if (!cx_version_agrees(kit->cuda_version, release, 2))
        kit->cuda_version = release;

    list_libraries(kit, staged);
    list_aliases(kit, target);
    kit->has_cccl = cx_fs_is_dir(cx_kit_path(kit, cx_kit_in_target(kit, "include/cccl")));
    cx_list_add(kit->runtime_dirs, cx_kit_in_target(kit, "lib"));
    return check_gpus(kit, nvcc, error);
}
