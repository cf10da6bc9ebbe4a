/* The kit's sysroot/: headers and libraries only, with a merged /usr and no link that leaves it. */
#include "assemble/assembly.h"

#include "base/data.h"
#include "base/fs.h"
#include "io/elf.h"

#include <string.h>

static const char *const merged_dirs[] = {"lib", "lib64"};

static char *merge_path(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(merged_dirs); i++)
        if (cx_path_below(path, merged_dirs[i]))
            return g_strconcat("usr/", path, NULL);
    return g_strdup(path);
}

/* An unmerged root has links from /usr/lib to /lib, which would now lead to themselves. */
static bool links_to_itself(const CxEntry *entry, const char *merged)
{
    g_autofree char *target =
        g_canonicalize_filename(entry->link, cx_format("/%s", cx_path_parent(entry->path)));
    g_autofree char *merged_target = merge_path(target + 1);
    return g_str_equal(merged_target, merged);
}

static void merge(CxTree *all, const CxTree *tree)
{
    CX_EACH (const CxEntry *, entry, tree->entries) {
        g_autofree char *path = merge_path(entry->path);
        if (!entry->link) {
            cx_tree_put(all, path, entry);
        } else if (!links_to_itself(entry, path)) {
            /* A relative link that moves below usr/ would point elsewhere. */
            bool moves = !g_str_equal(path, entry->path) && *entry->link != '/';
            g_autofree char *target =
                moves ? g_canonicalize_filename(entry->link,
                                                cx_format("/%s", cx_path_parent(entry->path)))
                      : NULL;
            cx_tree_put_link(all, path, moves ? target : entry->link);
        }
    }
}

static void add_plain_names(CxTree *all)
{
    CX_EACH (const CxIniSection *, rule, cx_data_ini("targets/sysroot.ini")) {
        if (!g_str_has_prefix(rule->name, "link "))
            continue;
        g_autoptr(GRegex) pattern =
            g_regex_new(cx_ini_get(rule, "match"), G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
        CX_EACH (const CxEntry *, entry, all->entries) {
            g_autofree char *name = g_regex_match(pattern, entry->path, 0, NULL)
                                        ? g_regex_replace(pattern, entry->path, -1, 0,
                                                          cx_ini_get(rule, "name"), 0, NULL)
                                        : NULL;
            if (name && !cx_tree_file(all, name))
                cx_tree_put_link(all, name, cx_format("/%s", entry->path));
        }
    }
}

static void note_folders(GHashTable *folders, const char *path)
{
    char *parent = g_path_get_dirname(path);
    if (g_hash_table_add(folders, parent))
        note_folders(folders, parent);
}

/* A link stays if it leads to something that stays. */
static CxTree *filter_tree(const CxTree *all)
{
    const CxIniSection *rules = cx_ini_section(cx_data_ini("targets/sysroot.ini"), "files");
    g_autoptr(CxList) keep = cx_list_words(cx_ini_get(rules, "keep"));
    g_autoptr(CxList) drop = cx_list_words(cx_ini_get(rules, "drop"));
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CxTree *kept = cx_tree_new();
    CX_EACH (const CxEntry *, entry, all->entries)
        if (!entry->link && cx_list_matches(keep, entry->path) &&
            !cx_list_matches(drop, entry->path)) {
            cx_tree_put(kept, entry->path, entry);
            note_folders(folders, entry->path);
        }
    CX_EACH (const CxEntry *, entry, all->entries) {
        g_autofree char *end = entry->link && !cx_list_matches(drop, entry->path)
                                   ? cx_tree_resolve(all, entry->path)
                                   : NULL;
        if (end && (cx_tree_get(kept, end) || g_hash_table_contains(folders, end)) &&
            !g_hash_table_contains(folders, entry->path) &&
            !g_str_has_prefix(entry->path, "etc/alternatives/"))
            cx_tree_put_link(kept, entry->path, cx_format("/%s", end));
    }
    return kept;
}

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
    g_autoptr(CxTree) all = cx_tree_new();
    CX_EACH (const CxTree *, tree, trees)
        merge(all, tree);
    for (size_t i = 0; i < G_N_ELEMENTS(merged_dirs); i++)
        cx_tree_put_link(all, merged_dirs[i], cx_format("usr/%s", merged_dirs[i]));
    if ((root && !check_release(assembly, root, error)) ||
        !check_root(all, assembly->target, error))
        return false;
    if (root)
        note_board_libraries(assembly->kit, root);
    add_plain_names(all);
    g_autoptr(CxTree) kept = filter_tree(all);
    /* The loader's folder may hold nothing but a link. */
    if (g_str_has_prefix(assembly->kit->loader, "/lib64/"))
        cx_tree_put_link(kept, "lib64", "usr/lib64");
    cx_stage_put_tree(assembly->stage, "sysroot", kept);
    return cx_stage_check(assembly->stage, error);
}
