#include "emit/emitter.h"

#include "base/fs.h"

void cx_emit_set_paths(json_t *values, const char *key, const CxKit *kit, const CxList *paths)
{
    g_autoptr(CxList) final = cx_list_new();
    CX_EACH (const char *, path, paths)
        cx_list_add(final, cx_kit_final_path(kit, path));
    cx_json_set_list(values, key, final);
}

json_t *cx_emit_values(const CxKit *kit)
{
    json_t *values =
        json_pack("{sbsbsbsb}", "isolated", kit->search.is_isolated, "native", kit->is_native,
                  "android", kit->android_abi != NULL, "cccl", kit->has_cccl);
    cx_json_set_text(values, "kit", kit->location);
    cx_json_set_text(values, "target", kit->target);
    cx_json_set_text(values, "triple", kit->triple);
    cx_json_set_text(values, "tree", cx_path_name(kit->target_dir));
    cx_json_set_text(values, "cpu", kit->cpu);
    if (kit->sysroot)
        cx_json_set_text(values, "sysroot", cx_kit_final_path(kit, kit->sysroot));
    if (kit->search.libc_root)
        cx_json_set_text(values, "libc_root", cx_kit_final_path(kit, kit->search.libc_root));
    if (kit->search.libc_root && kit->emulator)
        cx_json_set_text(values, "qemu", cx_kit_final_path(kit, kit->emulator));
    return values;
}
