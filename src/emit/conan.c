/* conan.profile, the host profile for Conan 2. Conan reads it as a Jinja template. */
#include "emit/emitter.h"

#include "base/data.h"

bool cx_emit_conan(const CxKit *kit, CxStage *stage, GError **error)
{
    if (!kit->tools.conan_arch)
        return true;
    const char *system =
        kit->android_abi ? cx_format("Android\nos.api_level=%s", kit->api) : "Linux";
    const char *head = cx_format(
        "# Written by cudaxc for %s. Include this profile from one of your own to add settings.\n"
        "{%% set triple = \"%s\" %%}\n"
        "{%% set identity = \"%s\" %%}\n"
        "{%% set gpus = \"%s\" %%}\n"
        "\n[settings]\nos=%s\narch=%s\ncompiler=%s\ncompiler.version=%d\ncompiler.libcxx=%s\n"
        "compiler.cppstd=%s\n",
        kit->target, kit->triple, kit->identity, cx_list_join(kit->gpu, ","), system,
        kit->tools.conan_arch, kit->toolchain.is_clang ? "clang" : "gcc",
        cx_text_number(kit->toolchain.version), kit->android_abi ? "c++_shared" : "libstdc++11",
        cx_text_number(kit->toolchain.version) < (kit->toolchain.is_clang ? 16 : 11) ? "gnu14"
                                                                                     : "gnu17");
    cx_stage_write_text(stage, "conan.profile",
                        cx_format("%s%s", head, cx_data_bytes("toolchains/conan.profile", NULL)));
    g_autoptr(json_t) values = cx_emit_values(kit);
    return cx_stage_render(stage, "conan.cmake", values, "conan.cmake", error);
}
