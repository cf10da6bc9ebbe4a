#include "assemble/root.h"

#include "base/fs.h"

#include <string.h>

static const char *l4t_of(const CxTree *root)
{
    g_autofree char *text = cx_tree_read(root, "etc/nv_tegra_release");
    const char *major = text ? cx_text_capture(text, "# R(\\d+) \\(release\\)") : NULL;
    const char *minor = text ? cx_text_capture(text, "REVISION: *(\\d+(?:\\.\\d+)*)") : NULL;
    return major && minor ? cx_format("%s.%s", major, minor) : NULL;
}

/* CxTarget: every board that runs this release of L4T, which may be NULL. */
static GPtrArray *boards_of(const char *l4t)
{
    GPtrArray *boards = g_ptr_array_new_with_free_func((GDestroyNotify)cx_target_free);
    const char *jetpack = l4t ? cx_jetpack_for_l4t(l4t) : NULL;
    g_autoptr(CxList) names = cx_target_names();
    CX_EACH (const char *, name, names) {
        CxTarget *board =
            jetpack ? cx_target_load(cx_format("%s@%s", name, jetpack), NULL, NULL) : NULL;
        if (board)
            g_ptr_array_add(boards, board);
    }
    return boards;
}

bool cx_root_check_release(const CxTarget *target, const CxTree *root, GError **error)
{
    const char *l4t = l4t_of(root);
    g_autoptr(CxList) own = cx_list_words(cx_target_get(target, "l4t"));
    if (!l4t || cx_list_has(own, l4t))
        return true;
    g_autoptr(GPtrArray) boards = boards_of(l4t);
    g_autoptr(CxList) fitting = cx_list_new();
    CX_EACH (const CxTarget *, board, boards) {
        bool is_same = cx_text_equal(cx_target_get(board, "soc"), cx_target_get(target, "soc"));
        g_ptr_array_insert(fitting, is_same ? 0 : -1, g_strdup(board->name));
    }
    const char *fits =
        fitting->len ? cx_format("JetPack %s; the target that fits is %s", cx_jetpack_for_l4t(l4t),
                                 cx_list_join(fitting, " or "))
                     : "a JetPack that this cudaxc does not know; describe it in a target file";
    if (own->len && !cx_version_agrees(own->pdata[0], l4t, 2))
        return cx_fail(error, "%s is L4T %s, but the sysroot is of L4T %s, %s", target->name,
                       (char *)own->pdata[0], l4t, fits);
    g_message("The sysroot is of L4T %s, %s", l4t, fits);
    return true;
}

void cx_root_describe(CxKit *kit, const CxTree *root)
{
    g_autoptr(GPtrArray) boards = boards_of(l4t_of(root));
    if (!kit->driver && boards->len)
        kit->driver = cx_target_get(boards->pdata[0], "driver");
    CX_EACH (const CxEntry *, entry, root->entries)
        if (g_str_has_prefix(entry->path, "usr/local/cuda") && strstr(entry->path, ".so.") &&
            !strstr(entry->path, "/stubs/"))
            cx_list_add_new(kit->board_libraries, cx_path_name(entry->path));
}
