#include "assemble/assembly.h"

#include "base/data.h"
#include "base/fs.h"
#include "base/template.h"

#include <string.h>

const char *cx_assembly_relative(const CxAssembly *assembly, const char *path)
{
    const char *inside = cx_path_below(path, assembly->stage->dir);
    return cx_intern(inside ? inside : path);
}

const char *cx_assembly_final(const CxAssembly *assembly, const char *path)
{
    const char *rest =
        cx_path_below(path, assembly->stage->dir) ? path + strlen(assembly->stage->dir) : NULL;
    return rest ? cx_format("%s%s", assembly->stage->place, rest) : path;
}

const char *cx_assembly_in_target(const CxAssembly *assembly, const char *path)
{
    return cx_format("%s/%s%s%s", assembly->stage->dir, assembly->kit->target_dir, *path ? "/" : "",
                     path);
}

bool cx_assembly_has(const CxAssembly *assembly, const CxLibrary *library)
{
    return json_object_get(assembly->kit->libraries, library->name);
}

bool cx_assembly_render(CxAssembly *assembly, const char *template, const json_t *values,
                        const char *path, GError **error)
{
    static const struct {
        const char *ending;
        CxQuote quote;
    } languages[] = {{".sh", CX_QUOTE_SHELL},
                     {".cmake", CX_QUOTE_CMAKE},
                     {".ini", CX_QUOTE_MESON},
                     {".pc", CX_QUOTE_PKG_CONFIG}};
    CxQuote quote = CX_QUOTE_NAME;
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_str_has_suffix(template, languages[i].ending))
            quote = languages[i].quote;
    const char *source = cx_data_bytes(cx_format("toolchains/templates/%s.in", template), NULL);
    g_autofree char *text = cx_template_render(source, values, quote, error);
    if (!text) {
        g_prefix_error(error, "cannot write %s: ", path);
        return false;
    }
    cx_stage_write(assembly->stage, path, text, strlen(text), g_str_has_prefix(text, "#!"));
    return true;
}
