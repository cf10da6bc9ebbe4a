/* The kit's sysroot/: the board's files, with a merged /usr and no link that leaves it. */
#include "assemble/assembly.h"

#include "assemble/sysroot_files.h"
#include "base/fs.h"
#include "io/elf.h"

#include <string.h>

static const CxEntry *find_named(const CxTree *tree, const char *pattern)
{
    g_autoptr(CxList) patterns = cx_list_words(pattern);
    CX_EACH (const CxEntry *, entry, tree->entries)
        if (cx_list_matches(patterns, entry->path) && cx_tree_file(tree, entry->path))
            return cx_tree_file(tree, entry->path);
    return NULL;
}

static bool check_root(const CxTree *all, const CxTarget *target, GError **error)
{
    const CxEntry *libc = find_named(all, cx_format("usr/lib/%s/libc.so.6", target->triple));
    if (!libc)
        libc = find_named(all, "usr/lib*/libc.so.6");
    if (!libc)
        return cx_fail(error,
                       "the sysroot has no libc.so.6 in lib/ or usr/lib/; give the folder or "
                       "tarball of a board's whole root, with its lib and usr");
    int machine = cx_elf_machine(libc->source);
    if (machine != target->elf_machine)
        return cx_fail(
            error, "the sysroot is of another architecture: its libc is for %s, and %s needs %s",
            cx_elf_machine_name(machine), target->name, cx_elf_machine_name(target->elf_machine));
    static const char *const packages[][2] = {
        {"libc6-dev", "usr/lib*/crt1.o"},
        {"libc6-dev", "usr/include/stdio.h"},
        {"linux-libc-dev", "usr/include/linux/errno.h"},
        {"libstdc++-N-dev (by way of g++)", "usr/include/c++/*/vector"},
        {"libgcc-N-dev (by way of g++)", "usr/lib*/gcc/*/libgcc.a"},
    };
    g_autoptr(CxList) missing = cx_list_new();
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
        if (!find_named(all, packages[i][1]))
            cx_list_add_new(missing, packages[i][0]);
    return !missing->len ||
           cx_fail(error,
                   "the sysroot lacks the development files of %s; run 'apt install libc6-dev "
                   "g++' on the board and copy it again",
                   cx_list_join(missing, ", "));
}

/* The release that a board's root reports must be the target's, and it tells the driver. */
static bool check_release(CxAssembly *assembly, const CxTree *root, GError **error)
{
    g_autofree char *text = cx_tree_read(root, "etc/nv_tegra_release");
    const char *major = text ? cx_text_capture(text, "# R(\\d+) \\(release\\)") : NULL;
    const char *minor = text ? cx_text_capture(text, "REVISION: *(\\d+(?:\\.\\d+)*)") : NULL;
    if (!major || !minor)
        return true;
    const CxTarget *target = assembly->target;
    const char *l4t = cx_format("%s.%s", major, minor);
    const char *jetpack = cx_jetpack_for_l4t(l4t);
    g_autoptr(CxList) fitting = cx_list_new();
    g_autoptr(CxList) names = cx_target_names();
    const char *driver = NULL;
    CX_EACH (const char *, name, names) {
        g_autoptr(CxTarget) board =
            jetpack ? cx_target_load(cx_format("%s@%s", name, jetpack), NULL, NULL) : NULL;
        if (!board)
            continue;
        driver = cx_target_get(board, "driver");
        if (g_strcmp0(cx_target_get(board, "soc"), cx_target_get(target, "soc")) == 0)
            g_ptr_array_insert(fitting, 0, g_strdup(board->name));
        else
            cx_list_add(fitting, board->name);
    }
    const char *fits =
        fitting->len ? cx_format("JetPack %s; the target that fits is %s", jetpack,
                                 cx_list_join(fitting, " or "))
                     : "a JetPack that this cudaxc does not know; describe it in a target file";
    g_autoptr(CxList) own = cx_list_words(cx_target_get(target, "l4t"));
    if (own->len && cx_version_fields(own->pdata[0], 2) != cx_version_fields(l4t, 2))
        return cx_fail(error, "%s is L4T %s, but the sysroot is of L4T %s, %s", target->name,
                       (char *)own->pdata[0], l4t, fits);
    if (!cx_list_has(own, l4t))
        g_message("The sysroot is of L4T %s, %s", l4t, fits);
    if (!assembly->kit->driver)
        assembly->kit->driver = driver;
    return true;
}

static void note_board_libraries(CxKit *kit, const CxTree *root)
{
    CX_EACH (const CxEntry *, entry, root->entries)
        if (g_str_has_prefix(entry->path, "usr/local/cuda") && strstr(entry->path, ".so.") &&
            !strstr(entry->path, "/stubs/"))
            cx_list_add_new(kit->board_libraries, cx_path_name(entry->path));
}

bool cx_sysroot_stage(CxAssembly *assembly, const GPtrArray *trees, const CxTree *root,
                      GError **error)
{
    g_autoptr(CxTree) all = cx_sysroot_merge(trees);
    if ((root && !check_release(assembly, root, error)) ||
        !check_root(all, assembly->target, error))
        return false;
    if (root)
        note_board_libraries(assembly->kit, root);
    g_autoptr(CxTree) kept = cx_sysroot_select(all);
    g_autoptr(CxScratch) scratch = cx_scratch_new(error);
    if (!scratch || !cx_sysroot_adapt(kept, scratch, error))
        return false;
    /* The loader's folder may hold nothing but a link. */
    if (g_str_has_prefix(assembly->kit->loader, "/lib64/"))
        cx_tree_put_link(kept, "lib64", "usr/lib64");
    cx_stage_put_tree(assembly->stage, "sysroot", kept);
    return cx_stage_check(assembly->stage, error);
}
