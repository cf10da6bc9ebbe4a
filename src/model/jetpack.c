#include "model/jetpack.h"

#include "base/data.h"

const char *cx_jetpack_read_l4t(const char *text)
{
    const char *major = text ? cx_text_capture(text, "# R(\\d+) \\(release\\)") : NULL;
    const char *minor = text ? cx_text_capture(text, "REVISION: *(\\d+(?:\\.\\d+)*)") : NULL;
    return major && minor ? cx_format("%s.%s", major, minor) : NULL;
}

const char *cx_jetpack_for_l4t(const char *l4t)
{
    const char *near = NULL;
    CX_EACH (const CxIniSection *, jetpack, cx_data_ini("targets/jetpacks.ini")) {
        g_autoptr(CxList) versions = cx_list_words(cx_ini_get(jetpack, "l4t"));
        if (cx_list_has(versions, l4t))
            return jetpack->name;
        if (versions->len && cx_version_agrees(versions->pdata[0], l4t, 2))
            near = jetpack->name;
    }
    return near;
}

GPtrArray *cx_jetpack_boards(const char *l4t)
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
