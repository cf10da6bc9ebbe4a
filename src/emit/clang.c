/* bin/TRIPLE-clang++: a shim for the build machine's clang, as the compiler of CUDA sources. */
#include "emit/clang.h"

#include "emit/emitter.h"

static void add_dirs(CxList *flags, const CxKit *kit, const char *option, const CxList *dirs)
{
    CX_EACH (const char *, dir, dirs)
        cx_list_addf(flags, "%s%s", option, cx_kit_final_path(kit, dir));
}

/* clang's own headers must come after the C++ library's and before the C library's, and its
 * wrappers for CUDA before all. With -isystem they would come last. */
CxList *cx_clang_flags(const CxKit *kit)
{
    CxList *flags = cx_list_new();
    cx_list_addf(flags, "--target=%s", kit->triple);
    if (kit->android_abi) {
        cx_list_extend(flags, kit->toolchain.flags);
    } else {
        add_dirs(flags, kit, "-stdlib++-isystem", kit->search.cxx_includes);
        if (kit->search.is_isolated) {
            cx_list_add(flags, "-nostdlibinc");
            add_dirs(flags, kit, "-idirafter", kit->tools.clang_includes);
        }
    }
    cx_list_addf(flags, "-idirafter%s", cx_kit_final_path(kit, CX_CLANG_FALLBACK));
    return flags;
}

bool cx_emit_clang(const CxKit *kit, CxStage *stage, GError **error)
{
    cx_stage_write_text(stage, CX_CLANG_FALLBACK "/curand_mtgp32_kernel.h",
                        "/* Written by cudaxc, for a kit without cuRAND. */\n");
    g_autoptr(CxList) flags = cx_clang_flags(kit);
    g_autoptr(CxList) none = cx_list_new();
    const char *linker = cx_json_text(kit->toolchain.tools, "ld");
    if (linker && !kit->android_abi)
        cx_list_addf(flags, "--ld-path=%s", cx_kit_final_path(kit, linker));
    g_autoptr(json_t) values = cx_emit_values(kit);
    cx_json_set_list(values, "flags", flags);
    cx_json_set_list(values, "gpus", kit->gpu);

    CxKit with_clang = *kit;
    with_clang.toolchain.cxx = "clang/start";
    with_clang.toolchain.is_clang = true;
    with_clang.toolchain.flags = with_clang.search.cxx_includes = with_clang.search.includes = none;
    cx_emit_shim(&with_clang, stage, cx_format("bin/%s-clang++", kit->triple), "c++");
    return cx_stage_render(stage, "clang.sh", values, with_clang.toolchain.cxx, error);
}
