#include "model/apt_line.h"

#include "base/fs.h"
#include "model/location.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* Paths in a line are percent-encoded. A lone % stands for itself. */
static const char *decode(const char *text)
{
    g_autofree char *plain = g_uri_unescape_string(text, NULL);
    return cx_intern(plain ? plain : text);
}

static const char *find_fingerprint(const char *item)
{
    return cx_text_capture(item, "\\A([[:xdigit:]]{40})!?\\z");
}

static void take_option(CxAptLine *line, const char *option)
{
    g_auto(GStrv) parts = g_strsplit(option, "=", 2);
    g_autofree char *name = g_ascii_strdown(parts[0], -1);
    g_autoptr(CxList) items = cx_list_split(parts[1], ",\"");
    CX_EACH (const char *, item, items) {
        if (g_str_equal(name, "arch"))
            cx_list_add_new(line->architectures, item);
        else if (g_str_equal(name, "signed-by") && find_fingerprint(item))
            cx_list_add_new(line->fingerprints, find_fingerprint(item));
        else if (g_str_equal(name, "signed-by"))
            cx_list_add_new(line->keys, cx_path_absolute(decode(item)));
        else if (g_str_equal(name, "check-valid-until"))
            line->may_be_expired = cx_text_capture(item, "(?i)\\A(no|false)\\z");
    }
}

/* Returns what follows the type and the options. */
static const char *take_start(CxAptLine *line, const char *text)
{
    const char *rest = text + strlen(cx_text_capture(text, "(?i)\\A(\\s*(?:deb(?=[\\s[])\\s*)?)"));
    const char *end = *rest == '[' ? strchr(rest, ']') : NULL;
    if (!end)
        return rest;
    g_autofree char *inside = g_strndup(rest + 1, (gsize)(end - rest - 1));
    /* Vendors' instructions have the shell fill this in; here the target decides. */
    g_autofree char *plain = cx_text_replace(inside, "$(dpkg --print-architecture)", "");
    g_autoptr(CxList) options = cx_list_split(plain, BLANKS);
    CX_EACH (const char *, option, options)
        take_option(line, option);
    return end + 1;
}

CxAptLine *cx_apt_line_parse(const char *text, GError **error)
{
    g_autoptr(CxAptLine) line = g_new(CxAptLine, 1);
    *line = (CxAptLine){
        .architectures = cx_list_new(), .keys = cx_list_new(), .fingerprints = cx_list_new()};
    CxList *words = line->components = cx_list_split(take_start(line, text), BLANKS);
    for (guint i = 0; i < words->len; i++)
        if (*(const char *)words->pdata[i] == '#')
            g_ptr_array_set_size(words, (int)i);
    const char *fault = NULL;
    if (words->len < 2 || *(const char *)words->pdata[0] == '[')
        fault = "write a repository as '[OPTIONS] URL SUITE [COMPONENT...]', or with ./ for the "
                "suite if it is flat";
    else if (g_ascii_strcasecmp(words->pdata[0], "deb-src") == 0)
        fault = "a deb-src line gives source code only; give the repository's deb line";
    else if (strpbrk(words->pdata[1], "$`"))
        fault = "the repository's suite is a piece of shell; write the board's own, such as jammy";
    if (fault) {
        cx_error_set(error, CX_ERROR_USAGE, "%s", fault);
        return NULL;
    }
    line->base = cx_location_parse(words->pdata[0], error);
    line->suite = cx_intern(words->pdata[1]);
    g_ptr_array_remove_range(words, 0, 2);
    return line->base ? g_steal_pointer(&line) : NULL;
}

void cx_apt_line_free(CxAptLine *line)
{
    if (!line)
        return;
    g_ptr_array_unref(line->components);
    g_ptr_array_unref(line->architectures);
    g_ptr_array_unref(line->keys);
    g_ptr_array_unref(line->fingerprints);
    g_free(line);
}

/* `dir` is NULL for absolute paths. */
static const char *format_line(const CxAptLine *line, const char *dir)
{
    g_autoptr(CxList) signers = cx_list_new();
    CX_EACH (const char *, key, line->keys)
        cx_list_add(signers, cx_location_encode(dir ? cx_location_store(key, dir) : key));
    cx_list_extend(signers, line->fingerprints);
    g_autoptr(CxList) options = cx_list_new();
    if (line->architectures->len)
        cx_list_addf(options, "arch=%s", cx_list_join(line->architectures, ","));
    if (signers->len)
        cx_list_addf(options, "signed-by=%s", cx_list_join(signers, ","));
    if (line->may_be_expired)
        cx_list_add(options, "check-valid-until=no");

    g_autoptr(CxList) words = cx_list_new();
    if (options->len)
        cx_list_addf(words, "[%s]", cx_list_join(options, " "));
    const char *base = dir ? cx_location_store(line->base, dir) : line->base;
    cx_list_add(words, *base == '.' ? cx_location_encode(base) : cx_location_as_url(base));
    cx_list_add(words, line->suite);
    cx_list_extend(words, line->components);
    return cx_list_join(words, " ");
}

const char *cx_apt_line_normal(const char *text, GError **error)
{
    g_autoptr(CxAptLine) line = cx_apt_line_parse(text, error);
    return line ? format_line(line, NULL) : NULL;
}

const char *cx_apt_line_store(const char *normal, const char *dir)
{
    g_autoptr(CxAptLine) line = cx_apt_line_parse(normal, NULL);
    return line ? format_line(line, dir) : normal;
}

const char *cx_apt_line_restore(const char *stored, const char *dir)
{
    const char *line = cx_apt_lines_anchor(stored, dir);
    const char *url = line + strlen(cx_text_capture(line, "\\A((?:\\[[^]]*\\] )?)"));
    if (*url != '.')
        return line;
    int length = (int)strcspn(url, " ");
    const char *base = cx_location_restore(decode(cx_format("%.*s", length, url)), dir);
    return cx_format("%.*s%s%s", (int)(url - line), line, cx_location_as_url(base), url + length);
}

CxList *cx_apt_line_keys(const char *normal)
{
    g_autoptr(CxAptLine) line = cx_apt_line_parse(normal, NULL);
    return line ? g_ptr_array_ref(line->keys) : cx_list_new();
}

CxList *cx_apt_lines_split(const char *value)
{
    g_autofree char *text = g_strdup(value ? value : "");
    bool in_options = false;
    for (char *at = text; *at; at++) {
        in_options = *at == '[' || (in_options && *at != ']');
        if (*at == ',' && !in_options)
            *at = '\n';
    }
    return cx_list_split(text, "\n");
}

static gboolean anchor_keys(const GMatchInfo *match, GString *result, void *dir)
{
    g_autofree char *value = g_match_info_fetch(match, 1);
    g_autoptr(CxList) items = cx_list_split(value, ",\"");
    g_autoptr(CxList) anchored = cx_list_new();
    CX_EACH (const char *, item, items)
        cx_list_add(anchored, strchr("/$", *item) || find_fingerprint(item)
                                  ? item
                                  : cx_location_encode(cx_location_restore(decode(item), dir)));
    g_string_append_printf(result, "signed-by=%s", cx_list_join(anchored, ","));
    return FALSE;
}

const char *cx_apt_lines_anchor(const char *value, const char *dir)
{
    g_autoptr(GRegex) keys =
        g_regex_new("signed-by=([^]\\s]*)", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *anchored =
        g_regex_replace_eval(keys, value, -1, 0, 0, anchor_keys, (void *)dir, NULL);
    return cx_intern(anchored);
}
