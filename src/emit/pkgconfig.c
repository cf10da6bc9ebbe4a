/* The kit's pkgconfig/: a file for each CUDA library, and the sysroot's files with whole paths. */
#include "emit/emitter.h"

#include "base/fs.h"
#include "base/template.h"

#include <string.h>

static const char *linked_name(const CxKit *kit, const CxLibrary *library)
{
    const char *path = cx_json_text(kit->libraries, library->name);
    return path && library->files->len ? cx_text_capture(path, "/lib([^/]+)\\.(?:so|a)\\z") : NULL;
}

static CxList *link_flags(const CxKit *kit, const CxLibrary *library)
{
    g_autoptr(GPtrArray) order = cx_library_link_order(library, kit->cuda_version);
    g_autoptr(CxList) system = cx_list_new();
    CxList *flags = cx_list_new();
    CX_EACH (const CxLibrary *, part, order) {
        const char *name = linked_name(kit, part);
        /* Beside a shared library of the same name, -l would not take the archive. */
        bool is_hidden = name && part->kind == CX_LIBRARY_STATIC && !strstr(name, "_static");
        if (name)
            cx_list_addf(flags, "-l%s",
                         is_hidden && cx_catalogue_find(name) != part ? cx_format(":lib%s.a", name)
                                                                      : name);
        CX_EACH (const char *, more, part->system)
            if (!kit->android_abi || !g_str_equal(more, "stdc++"))
                cx_list_add_new(system, cx_format("-l%s", more));
    }
    cx_list_extend(flags, system);
    return flags;
}

static bool write_library(const CxKit *kit, CxStage *stage, const CxLibrary *library,
                          GError **error)
{
    const char *release = cx_version_fields(kit->cuda_version, 2);
    g_autoptr(CxList) flags = link_flags(kit, library);
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_json_set_text(values, "name", library->name);
    cx_json_set_text(values, "version", release);
    json_object_set_new(values, "stub", json_boolean(library->kind == CX_LIBRARY_DRIVER));
    cx_json_set_list(values, "flags", flags);
    /* NVIDIA's files go by the library's file name, some of them in lower case. */
    g_autofree char *lower = g_ascii_strdown(library->name, -1);
    const char *file = linked_name(kit, library);
    const char *names[] = {library->name, lower,
                           file && cx_catalogue_find(file) == library ? file : lower};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!cx_stage_render(stage, "library.pc", values, cx_format("pkgconfig/%s.pc", names[i]),
                             error) ||
            !cx_stage_render(stage, "library.pc", values,
                             cx_format("pkgconfig/%s-%s.pc", names[i], release), error))
            return false;
    return true;
}

static gboolean put_root_after(const GMatchInfo *match, GString *result, void *kit)
{
    g_autofree char *before = g_match_info_fetch(match, 1);
    g_autofree char *cuda = g_match_info_fetch(match, 2);
    g_string_append_printf(result, "%s%s/%s", before, (char *)kit,
                           cuda && *cuda ? "cuda" : "sysroot");
    return FALSE;
}

/* pkgconf's own sysroot support would also put the sysroot before the paths of cuda/. */
static bool copy_sysroot_files(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = json_pack("{ss}", "kit", kit->location);
    g_autofree char *place = cx_template_render("{{kit}}", values, CX_QUOTE_PKG_CONFIG, error);
    if (!place)
        return false;
    g_autoptr(GRegex) absolute =
        g_regex_new("(^[ \\t]*[\\w.]+[ \\t]*=[ \\t]*\"?|[ \\t:=\"](?:-[IL]|-isystem ?)|[ \\t])"
                    "(?:(/usr/local/cuda[-.0-9]*)(?!\\w)|(?=/(?:usr|lib|opt|etc)\\b))",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    /* The first of a name stays. */
    CX_EACH (const char *, dir, kit->search.pkgconfig_dirs) {
        g_autoptr(CxList) names = cx_fs_list(cx_stage_path(stage, dir));
        CX_EACH (const char *, name, names) {
            g_autofree char *text = cx_tree_read(stage->tree, cx_format("%s/%s", dir, name));
            /* The board's files for CUDA describe a toolkit that the sysroot does not have. */
            if (!text || strstr(text, "cudaroot=") || !g_str_has_suffix(name, ".pc"))
                continue;
            g_autofree char *rooted =
                g_regex_replace_eval(absolute, text, -1, 0, 0, put_root_after, place, NULL);
            g_autofree char *placed =
                cx_text_replace(rooted, "${pcfiledir}", cx_format("%s/%s", place, dir));
            cx_stage_write_text(stage, cx_format("pkgconfig/%s", name), placed);
        }
    }
    return true;
}

bool cx_emit_pkgconfig(const CxKit *kit, CxStage *stage, GError **error)
{
    CX_EACH (const CxLibrary *, library, cx_catalogue())
        if (cx_kit_has(kit, library->name) && !write_library(kit, stage, library, error))
            return false;
    return copy_sysroot_files(kit, stage, error);
}
