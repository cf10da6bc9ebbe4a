#include "deploy/bundle.h"

#include "audit/board.h"
#include "base/fs.h"
#include "base/stage.h"
#include "io/elf.h"
#include "io/rpath.h"
#include "source/layout.h"

#include <string.h>

enum { MAX_PATCHED_SIZE = 2047 << 20 };

typedef struct {
    const CxKit *kit;
    CxStage *stage;
    const char *library_dir;
    GHashTable
        *given; /* A library's file name or soname to its path, for those named by the user */
    GHashTable *sources; /* A path in the bundle to the file that it came from */
} Bundle;

static bool add(Bundle *bundle, const char *source, const char *name, GError **error);

static GPtrArray *read_linked(const CxKit *kit, const char *path, GError **error)
{
    g_autoptr(GPtrArray) parts = cx_elf_read(path, NULL, error);
    const CxElf *elf = parts && parts->len ? parts->pdata[0] : NULL;
    if (parts && (!elf || !elf->is_linked))
        return cx_fail_null(error, "%s is no program or shared library", path);
    if (elf && elf->machine != kit->elf_machine)
        return cx_fail_null(error, "%s is built for %s, not for %s", path,
                            cx_elf_machine_name(elf->machine), kit->target);
    if (elf && elf->soname && cx_board_is_driver(elf->soname))
        return cx_fail_null(
            error, "%s is the driver or its stub, and the board must use its own; leave it out",
            path);
    return g_steal_pointer(&parts);
}

/* The project's own libraries lie where the build left them: on the search path, or beside. */
static const char *find_own(const CxElf *elf, const char *source, const char *name)
{
    const char *origin = cx_path_parent(cx_path_real(source));
    for (guint i = 0; i <= elf->runpath->len; i++) {
        g_autofree char *braced = cx_text_replace(
            i < elf->runpath->len ? elf->runpath->pdata[i] : origin, "${ORIGIN}", origin);
        g_autofree char *dir = cx_text_replace(braced, "$ORIGIN", origin);
        const char *path = cx_format("%s/%s", dir, name);
        if (cx_elf_machine(path) == elf->machine)
            return path;
    }
    return NULL;
}

static bool add_needed(Bundle *bundle, const CxElf *elf, const char *source, const char *name,
                       GError **error)
{
    const CxKit *kit = bundle->kit;
    const char *path = g_hash_table_lookup(bundle->given, name);
    if (!path && cx_board_has(kit, name))
        return true;
    if (!path)
        path = cx_board_spare(kit, name);
    if (!path)
        path = find_own(elf, source, name);
    if (path)
        return add(bundle, path, name, error);
    /* Without a sysroot, the rest is taken for the system's, unless it is CUDA's. */
    const CxLibrary *library = cx_catalogue_for_file(name);
    return (!kit->library_dirs->len && !library) ||
           cx_fail(error, "%s needs %s, which neither the board nor the kit has; %s", source, name,
                   library ? cx_format("add it with --with %s", library->name)
                           : "name its file too");
}

/* What one of NVIDIA's libraries opens while it runs, by the name that it asks for. */
static bool add_loaded(Bundle *bundle, const CxLibrary *library, GError **error)
{
    const char *dir = cx_kit_path(bundle->kit, cx_format("%s/lib", bundle->kit->target_dir));
    g_autoptr(CxList) names = cx_fs_list(dir);
    CX_EACH (const char *, name, names) {
        const CxLibrary *other = cx_catalogue_for_file(name);
        bool is_loaded = other ? cx_list_has(library->loads, other->name)
                               : cx_layout_is_component_file(library->component, name);
        if (is_loaded && !add(bundle, cx_format("%s/%s", dir, name), NULL, error))
            return false;
    }
    return true;
}

static bool copy(Bundle *bundle, const char *source, const char *path, const char *rpath,
                 GError **error)
{
    if (!rpath) {
        cx_stage_put(bundle->stage, path, &(CxEntry){.source = (char *)source, .executable = true});
        return true;
    }
    size_t size = 0;
    char *bytes = cx_fs_read(source, MAX_PATCHED_SIZE, &size, error);
    g_autoptr(GByteArray) file = bytes ? g_byte_array_new_take((guint8 *)bytes, size) : NULL;
    if (!file || !cx_rpath_set(file, rpath, error)) {
        g_prefix_error(error, "cannot set the library path of %s: ", source);
        return false;
    }
    cx_stage_write(bundle->stage, path, file->data, file->len, true);
    return true;
}

/* `name` is what a library is needed as; NULL to go by the file itself. */
static bool add(Bundle *bundle, const char *source, const char *name, GError **error)
{
    const CxKit *kit = bundle->kit;
    const char *real = cx_path_real(source);
    if (name &&
        g_hash_table_lookup(bundle->sources, cx_format("%s/%s", bundle->library_dir, name)) == real)
        return true;
    g_autoptr(GPtrArray) parts = read_linked(kit, source, error);
    if (!parts)
        return false;
    const CxElf *elf = parts->pdata[0];
    bool is_program = !name && !elf->soname && !strstr(cx_path_name(source), ".so");
    name = cx_path_name(name ? name : elf->soname ? elf->soname : source);
    const char *path = cx_format("%s/%s", is_program ? "bin" : bundle->library_dir, name);
    const char *earlier = g_hash_table_lookup(bundle->sources, path);
    if (earlier)
        return earlier == real ||
               cx_fail(error, "both %s and %s would become %s; rename one", earlier, real, path);
    g_hash_table_insert(bundle->sources, (char *)path, (char *)real);

    /* NVIDIA's files stay as they are, and a static program has no search path. */
    bool is_nvidias = cx_path_below(real, cx_kit_path(kit, "cuda"));
    bool is_patched = !is_nvidias && !kit->android_abi && elf->needed->len;
    if (kit->android_abi && !is_program && !g_str_has_suffix(name, ".so"))
        g_warning("Gradle packs only libraries whose names end in .so, and %s does not", name);
    if (!copy(bundle, real, path,
              !is_patched  ? NULL
              : is_program ? "$ORIGIN/../lib"
                           : "$ORIGIN",
              error))
        return false;
    CX_EACH (const char *, needed, elf->needed)
        if (!add_needed(bundle, elf, source, needed, error))
            return false;
    const CxLibrary *library = is_nvidias ? cx_catalogue_for_file(name) : NULL;
    return !library || add_loaded(bundle, library, error);
}

static void add_licences(Bundle *bundle)
{
    g_autoptr(CxTree) licences = cx_tree_new();
    cx_tree_scan(licences, cx_kit_path(bundle->kit, "licenses"), "", CX_SCAN_FOLLOWED);
    cx_stage_put_tree(bundle->stage, "licenses", licences);
}

CxList *cx_bundle(const CxKit *kit, const CxList *files, const char *place, GError **error)
{
    place = cx_path_real(place);
    bool is_bundle = cx_fs_exists(cx_format("%s/" CX_STAGE_LISTING, place)) &&
                     !cx_fs_exists(cx_format("%s/kit.json", place));
    g_autoptr(CxStage) stage = cx_stage_check_place(place, is_bundle, "bundle", error)
                                   ? cx_stage_open(place, error)
                                   : NULL;
    if (!stage)
        return NULL;
    stage->writable = true;
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    Bundle bundle = {kit, stage,
                     kit->android_abi ? cx_format("jniLibs/%s", kit->android_abi) : "lib", given,
                     sources};
    CX_EACH (char *, file, files) {
        g_autoptr(GPtrArray) parts = read_linked(kit, file, error);
        if (!parts)
            return NULL;
        const char *soname = ((CxElf *)parts->pdata[0])->soname;
        g_hash_table_insert(given, (char *)(soname ? soname : cx_path_name(file)), file);
    }
    CX_EACH (const char *, file, files)
        if (!add(&bundle, file, NULL, error))
            return NULL;
    /* The static runtime is NVIDIA's too, so the licences go along in any case. */
    add_licences(&bundle);
    g_autoptr(CxList) paths = cx_list_new();
    CX_EACH (const CxEntry *, entry, stage->tree->entries)
        cx_list_add(paths, entry->path);
    cx_list_sort(paths);
    return cx_stage_publish(stage, error) ? g_steal_pointer(&paths) : NULL;
}
