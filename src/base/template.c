#include "base/template.h"

#include <string.h>

typedef struct Scope {
    const json_t *value;
    const struct Scope *outer;
} Scope;

static const json_t *look_up(const Scope *scope, const char *name)
{
    if (g_str_equal(name, "."))
        return scope->value;
    for (; scope; scope = scope->outer) {
        const json_t *value = json_object_get(scope->value, name);
        if (value)
            return value;
    }
    return NULL;
}

static bool can_hold(const char *text, CxQuote quote)
{
    for (const char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) ||
            (quote == CX_QUOTE_NAME && !g_ascii_isalnum(*at) && !strchr("_-+./", *at)))
            return false;
    if (quote == CX_QUOTE_MESON)
        return !strchr(text, '\\') && !strstr(text, "''") && !g_str_has_suffix(text, "'") &&
               !strstr(text, "@DIRNAME@") && !strstr(text, "@GLOBAL_SOURCE_ROOT@");
    return quote != CX_QUOTE_PKG_CONFIG || !strchr(text, '$');
}

static bool append_quoted(GString *out, const char *text, CxQuote quote, GError **error)
{
    if (!can_hold(text, quote)) {
        g_autofree char *shown = g_strescape(text, NULL);
        return cx_fail(error, "\"%s\" has a character that this kind of file cannot hold", shown);
    }
    for (const char *at = text; *at; at++) {
        if (quote == CX_QUOTE_SHELL && *at == '\'')
            g_string_append(out, "'\\'");
        else if ((quote == CX_QUOTE_CMAKE && strchr("\\\"$@", *at)) ||
                 (quote == CX_QUOTE_PKG_CONFIG && strchr("\\\"' #", *at)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return true;
}

static bool is_true(const json_t *value)
{
    return value && !json_is_false(value) && !(json_is_array(value) && !json_array_size(value));
}

/* Skips the end of the line after a section mark that began its line. */
static const char *skip_mark(const char *mark, const char *start)
{
    const char *after = strstr(mark, "}}") + 2;
    return (mark <= start || mark[-1] == '\n') && *after == '\n' ? after + 1 : after;
}

static bool render(GString *out, const char *text, const Scope *scope, CxQuote quote,
                   GError **error)
{
    const char *at = text;
    for (const char *mark; (mark = strstr(at, "{{"));) {
        g_string_append_len(out, at, mark - at);
        bool is_section = mark[2] == '#' || mark[2] == '^';
        const char *start = mark + 2 + is_section;
        g_autofree char *name = g_strndup(start, strcspn(start, "}"));
        const json_t *value = look_up(scope, name);
        if (!is_section) {
            if (!json_is_string(value))
                return cx_fail(error, "the template has no value for '%s'", name);
            if (!append_quoted(out, json_string_value(value), quote, error))
                return false;
            at = start + strlen(name) + 2;
            continue;
        }
        const char *body_start = skip_mark(mark, text);
        const char *close = strstr(body_start, cx_format("{{/%s}}", name));
        if (!close)
            return cx_fail(error, "the template does not close '%s'", name);
        g_autofree char *body = g_strndup(body_start, (size_t)(close - body_start));
        bool is_list = mark[2] == '#' && json_is_array(value);
        size_t count = is_list ? json_array_size(value) : is_true(value) == (mark[2] == '#');
        for (size_t i = 0; i < count; i++) {
            Scope inner = {is_list ? json_array_get(value, i) : value, scope};
            if (!render(out, body, &inner, quote, error))
                return false;
        }
        at = skip_mark(close, text);
    }
    g_string_append(out, at);
    return true;
}

char *cx_template_render(const char *template, const json_t *values, CxQuote quote, GError **error)
{
    g_autoptr(GString) out = g_string_new("");
    Scope scope = {values, NULL};
    if (!render(out, template, &scope, quote, error))
        return NULL;
    return g_string_free(g_steal_pointer(&out), FALSE);
}
