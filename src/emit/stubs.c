/* Wheels have no stub of the driver, so one is made from the target's own headers. They are
 * scanned, not preprocessed: every mode's names are wanted, and those of GL, EGL and VDPAU, whose
 * system headers are not there. */
#include "emit/emitter.h"

#include "base/data.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/template.h"

enum { MAX_STUB_SIZE = 16 << 20 };

static void add_matches(GHashTable *names, const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch_named(match, "name");
        g_autofree char *stream = g_match_info_fetch_named(match, "stream");
        /* The per-thread default stream has its own entry, such as cuMemcpy_ptds. */
        if (stream && *stream)
            g_hash_table_add(
                names, g_strconcat(name, g_str_equal(stream, "DS") ? "_ptds" : "_ptsz", NULL));
        g_hash_table_add(names, name);
    }
}

static CxList *find_names(const CxKit *kit, CxStage *stage, const CxLibrary *library)
{
    const char *name = cx_format("(?<name>%s[A-Z]\\w*)", cx_ini_get(library->facts, "stub-prefix"));
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(CxList) headers = cx_list_words(cx_ini_get(library->facts, "stub-headers"));
    CX_EACH (const char *, header, headers) {
        g_autofree char *text =
            cx_tree_read(stage->tree, cx_format("%s/include/%s", kit->target_dir, header));
        if (!text)
            continue;
        add_matches(found, text,
                    cx_format("(?:CUDAAPI|DECLDIR)\\s+(?:const |char|\\*| )*%s\\s*\\(", name));
        add_matches(
            found, text,
            cx_format("#\\s*define\\s+\\w+\\s+__CUDA_API_PT(?<stream>DS|SZ)\\(%s\\)", name));
        add_matches(found, text,
                    cx_format("#\\s*define\\s+\\w+\\s+(?=\\w+_v\\d+\\b(?!_))%s", name));
    }
    g_autoptr(CxList) undeclared = cx_list_words(cx_ini_get(library->facts, "stub-names"));
    CX_EACH (const char *, extra, undeclared)
        g_hash_table_add(found, g_strdup(extra));
    CxList *names = cx_list_new();
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, found);
    for (void *key; g_hash_table_iter_next(&entries, &key, NULL);)
        cx_list_add(names, key);
    cx_list_sort(names);
    return names;
}

static bool generate(const CxKit *kit, CxStage *stage, const CxLibrary *library, const char *path,
                     const char *soname, GError **error)
{
    g_autoptr(CxList) names = find_names(kit, stage, library);
    g_autoptr(json_t) values =
        json_pack("{ss}", "result", cx_ini_get(library->facts, "stub-result"));
    cx_json_set_list(values, "names", names);
    g_autofree char *source = cx_template_render(
        cx_data_bytes("toolchains/templates/stub.c.in", NULL), values, CX_QUOTE_NAME, error);
    g_autoptr(CxScratch) dir = source ? cx_scratch_new(error) : NULL;
    if (!dir || !g_file_set_contents(cx_format("%s/stub.c", dir), source, -1, error))
        return false;
    g_autoptr(CxList) command = cx_process_command(
        cx_kit_path(kit, kit->toolchain.cc), "-shared", "-fPIC", "-nostdlib", "-s", "-w",
        cx_format("-Wl,-soname,%s", soname), "stub.c", "-o", "stub.so", NULL);
    cx_list_extend(command, kit->toolchain.flags);
    if (kit->android_abi)
        cx_list_add(command, "-fuse-ld=lld");
    g_autofree char *output = cx_process_run(dir, command, error);
    size_t size = 0;
    g_autofree char *stub =
        output ? cx_fs_read(cx_format("%s/stub.so", dir), MAX_STUB_SIZE, &size, error) : NULL;
    if (!stub) {
        g_prefix_error(error, "cannot generate the stub of %s: ", soname);
        return false;
    }
    cx_stage_write(stage, path, stub, size, false);
    return true;
}

/* CMake and Meson link these with CUDA on any Linux. Android has their functions in libc. */
static void add_empty_archives(const CxKit *kit, CxStage *stage)
{
    static const char *const names[] = {"librt.a", "libpthread.a"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        cx_stage_write_text(stage, cx_format("%s/lib/stubs/%s", kit->target_dir, names[i]),
                            "!<arch>\n");
}

bool cx_emit_stubs(const CxKit *kit, CxStage *stage, GError **error)
{
    if (kit->android_abi)
        add_empty_archives(kit, stage);
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        const char *path = cx_json_text(kit->libraries, library->name);
        if (library->kind != CX_LIBRARY_DRIVER || !path)
            continue;
        /* Android's loader knows no versions in names. */
        const char *soname = cx_format("%s%s", cx_path_name(path), kit->android_abi ? "" : ".1");
        if (!cx_stage_has(stage, path) && !generate(kit, stage, library, path, soname, error))
            return false;
        cx_stage_link(stage, cx_format(CX_DRIVER_NAMES "/%s", soname), cx_format("../%s", path));
    }
    return true;
}
