#include "toolchain/ndk.h"

#include "base/fs.h"
#include "base/json.h"

const char *cx_ndk_compiler(const char *dir, GError **error)
{
    const char *prebuilt = cx_format("%s/toolchains/llvm/prebuilt", cx_path_real(dir));
    g_autoptr(CxList) hosts = cx_fs_list(prebuilt);
    CX_EACH (const char *, host, hosts) {
        const char *compiler = cx_format("%s/%s/bin/clang++", prebuilt, host);
        if (g_str_has_prefix(host, "linux-") && cx_fs_is_file(compiler) &&
            cx_fs_is_dir(cx_ndk_sysroot(compiler)))
            return compiler;
    }
    return cx_fail_null(error,
                        "%s is no NDK of r19 or later for Linux: it lacks "
                        "toolchains/llvm/prebuilt/linux-x86_64 with bin/clang++ and sysroot",
                        dir);
}

static void add_compiler(CxList *compilers, const char *dir)
{
    const char *compiler = dir ? cx_ndk_compiler(dir, NULL) : NULL;
    if (compiler)
        cx_list_add_new(compilers, compiler);
}

CxList *cx_ndk_installed_compilers(void)
{
    static const char *const variables[] = {"ANDROID_NDK", "ANDROID_NDK_HOME", "ANDROID_NDK_ROOT",
                                            "ANDROID_NDK_LATEST_HOME"};
    const char *sdks[] = {cx_getenv("ANDROID_HOME"), cx_getenv("ANDROID_SDK_ROOT"),
                          cx_format("%s/Android/Sdk", g_get_home_dir()), "/usr/lib/android-sdk"};
    CxList *compilers = cx_list_new();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        add_compiler(compilers, cx_getenv(variables[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(sdks); i++) {
        if (!sdks[i])
            continue;
        g_autoptr(CxList) versions = cx_fs_list(cx_format("%s/ndk", sdks[i]));
        cx_list_sort_versions(versions);
        for (guint v = versions->len; v-- > 0;)
            add_compiler(compilers, cx_format("%s/ndk/%s", sdks[i], (char *)versions->pdata[v]));
        add_compiler(compilers, cx_format("%s/ndk-bundle", sdks[i]));
    }
    return compilers;
}

const char *cx_ndk_sysroot(const char *compiler)
{
    return cx_format("%s/sysroot", cx_path_parent(cx_path_parent(compiler)));
}

const char *cx_ndk_api(const char *compiler, const CxTarget *target, const char *asked,
                       GError **error)
{
    const char *api = asked ? asked : cx_target_get(target, "default-api");
    /* Levels that brought no new native API have no folder; the NDK names the one that serves. */
    g_autoptr(json_t) platforms = cx_json_read(
        cx_format("%s/../../../../../meta/platforms.json", cx_ndk_sysroot(compiler)), NULL);
    json_int_t alias =
        json_integer_value(json_object_get(json_object_get(platforms, "aliases"), api));
    if (alias)
        api = cx_format("%lld", alias);

    g_autoptr(CxList) names =
        cx_fs_list(cx_format("%s/usr/lib/%s", cx_ndk_sysroot(compiler), target->triple));
    g_autoptr(CxList) levels = cx_list_new();
    CX_EACH (const char *, name, names)
        if (g_ascii_isdigit(*name))
            cx_list_add(levels, name);
    cx_list_sort_versions(levels);
    if (!levels->len)
        return cx_fail_null(error, "the NDK has no libraries for %s; use another with --ndk",
                            target->triple);
    if (cx_list_has(levels, api))
        return api;
    if (!asked)
        return cx_intern(levels->pdata[0]);
    return cx_fail_null(
        error,
        "the NDK has no API level %s, only %s to %s; choose one with --api, or use another NDK",
        asked, (char *)levels->pdata[0], cx_list_last(levels));
}
