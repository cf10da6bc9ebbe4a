/* The names and files that make cuda/ look like an installed toolkit. */
#include "emit/emitter.h"

#include "base/fs.h"

bool cx_emit_toolkit(const CxKit *kit, CxStage *stage, GError **error)
{
    g_autoptr(json_t) values = cx_emit_values(kit);
    const char *name = cx_path_name(kit->target_dir);
    cx_stage_link(stage, "cuda/include", cx_format("targets/%s/include", name));
    cx_stage_link(stage, "cuda/lib64", cx_format("targets/%s/lib", name));
    cx_stage_link(stage, "cuda/lib", cx_format("targets/%s/lib", name));
    cx_stage_link(stage, "cuda/extras/CUPTI/include", cx_format("../../targets/%s/include", name));
    cx_stage_link(stage, "cuda/extras/CUPTI/lib64", cx_format("../../targets/%s/lib", name));
    CX_EACH (const char *, alias, kit->target_aliases)
        cx_stage_link(stage, cx_format("cuda/targets/%s", alias), name);
    /* CMake looks for a hard-coded /usr/local/cuda below each of the folders that it searches. */
    cx_stage_link(stage, "find-root/usr/local/cuda", "../../../cuda");

    cx_json_set_text(values, "version", kit->nvcc_version);
    return cx_stage_render(stage, "nvcc.profile", values, "cuda/bin/nvcc.profile", error) &&
           cx_stage_render(stage, "version.json", values, "cuda/version.json", error);
}
