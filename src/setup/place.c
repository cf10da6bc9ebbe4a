#include "setup/place.h"

#include "base/fs.h"
#include "base/stage.h"
#include "model/kit.h"

#include <string.h>
#include <unistd.h>

/* nvcc hands paths to a shell inside double quotes; the rest separate lists in PATH, -Wl and CMake,
 * or are syntax to the shell and Make. With =, CMake takes nvcc's link line for an assignment. */
#define UNUSABLE_CHARACTERS "\"'`$\\:;,=#|<>*?[]&()"

bool cx_place_check(const char *place, GError **error)
{
    g_autofree char *shown = g_strescape(place, NULL);
    if (!g_utf8_validate(place, -1, NULL))
        return cx_fail(error, "the kit's path %s is not UTF-8; name another folder with -o", shown);
    for (const char *at = place; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(UNUSABLE_CHARACTERS, *at))
            return cx_fail(error,
                           "the kit's path %s has %s, which nvcc, CMake or Meson cannot take in a "
                           "path; name another folder with -o",
                           shown,
                           g_ascii_iscntrl(*at) ? "a control character"
                                                : cx_format("the character %c", *at));
    if (strstr(place, "cudart"))
        g_warning("the kit's path has 'cudart' in it, which breaks projects that derive NVRTC's "
                  "path from the runtime's");
    g_autoptr(json_t) json = cx_json_read(cx_format("%s/kit.json", place), NULL);
    /* A damaged kit is still ours to replace, but one from a later cudaxc is not. */
    if (json_object_get(json, "contents_key") &&
        !cx_json_check_format(json, CX_KIT_FORMAT, place, error))
        return false;
    bool is_kit = json_object_get(json, "contents_key") ||
                  (cx_fs_exists(cx_format("%s/" CX_STAGE_LISTING, place)) &&
                   cx_fs_exists(cx_format("%s/meson.ini", place)));
    return cx_stage_check_place(place, is_kit, "kit", error);
}

bool cx_place_check_spares(const char *place, const char *path, GError **error)
{
    const char *inside = path && *path == '/' ? cx_path_below(cx_path_real(path), place) : NULL;
    if (!inside || (*inside && !cx_stage_lists(place, cx_path_top(inside))))
        return true;
    return cx_fail_usage(error,
                         "%s lies inside the kit, whose own files setup replaces; copy it "
                         "elsewhere first, or name another folder for the kit with -o",
                         path);
}

bool cx_place_check_request(const char *place, const CxRequest *request, GError **error)
{
    const char *paths[] = {request->sysroot, request->cc, request->ndk};
    const CxList *lists[] = {request->from, request->keyring, request->packages};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (!cx_place_check_spares(place, paths[i], error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        CX_EACH (const char *, path, lists[i])
            if (!cx_place_check_spares(place, path, error))
                return false;
    return true;
}

bool cx_place_check_writable(const char *path, GError **error)
{
    const char *dir = cx_path_parent(path);
    while (!cx_fs_exists(dir))
        dir = cx_path_parent(dir);
    return (access(dir, W_OK) == 0 && (!cx_fs_exists(path) || access(path, W_OK) == 0)) ||
           cx_fail_errno(error, "write", path);
}
