#include "base/render.h"

#include "base/data.h"
#include "base/template.h"

#include <string.h>

bool cx_stage_render(CxStage *stage, const char *template, const json_t *values, const char *path,
                     GError **error)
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
    cx_stage_write(stage, path, text, strlen(text), g_str_has_prefix(text, "#!"));
    return true;
}
