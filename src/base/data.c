#include "base/data.h"

#include <string.h>

/* embed.sh writes these. Each folder is sorted, and the table ends with a NULL path. */
extern const struct {
    const char *path, *start, *end;
} cx_embedded_files[];
extern const char cx_embedded_digest[];

const char *cx_data_bytes(const char *path, size_t *size)
{
    for (size_t i = 0; cx_embedded_files[i].path; i++)
        if (g_str_equal(cx_embedded_files[i].path, path)) {
            if (size)
                *size = (size_t)(cx_embedded_files[i].end - cx_embedded_files[i].start);
            return cx_embedded_files[i].start;
        }
    g_error("%s is not built in", path);
}

CxList *cx_data_list(const char *dir)
{
    CxList *names = cx_list_new();
    for (size_t i = 0; cx_embedded_files[i].path; i++) {
        const char *name = cx_text_after(cx_embedded_files[i].path, cx_format("%s/", dir));
        if (name && !strchr(name, '/'))
            cx_list_add(names, name);
    }
    return names;
}

const char *cx_data_build(void)
{
    return cx_format(CX_VERSION " %s", cx_embedded_digest);
}

const CxIni *cx_data_ini(const char *path)
{
    static GData *parsed;
    CxIni *ini = g_datalist_get_data(&parsed, path);
    if (!ini) {
        size_t size = 0;
        const char *text = cx_data_bytes(path, &size);
        GError *error = NULL;
        ini = cx_ini_parse(text, size, path, &error);
        if (!ini)
            g_error("%s", error->message);
        g_datalist_set_data(&parsed, path, ini);
    }
    return ini;
}
