#include "base/ini.h"

#include <string.h>

/* Far above any real file. It keeps the search for repeated names cheap. */
enum { MAX_NAMES = 1000 };

static void section_free(void *data)
{
    CxIniSection *section = data;
    g_ptr_array_unref(section->pairs);
    g_free(section);
}

/* Lower case, single spaces, and `-` for `_` if asked. */
static const char *normal_name(const char *text, bool is_key)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(CxList) words = cx_list_split(lower, is_key ? " \t_" : " \t");
    return cx_list_join(words, is_key ? "-" : " ");
}

static char *strip_comment(char *line)
{
    g_strchug(line);
    for (char *at = line; *at; at++)
        if (at == line ? *at == '#' || *at == ';' : *at == '#' && g_ascii_isspace(at[-1])) {
            *at = '\0';
            break;
        }
    return g_strchomp(line);
}

static const CxIniPair *find_pair(const CxIniSection *section, const char *key)
{
    CX_EACH (const CxIniPair *, pair, section->pairs)
        if (g_str_equal(pair->key, key))
            return pair;
    return NULL;
}

static bool add_section(CxIni *ini, char *line, int number, GError **error)
{
    size_t length = strlen(line);
    if (line[length - 1] != ']')
        return cx_fail(error, "the section name lacks its closing ']'");
    line[length - 1] = '\0';
    CxIniSection section = {normal_name(line + 1, false), cx_intern(g_strstrip(line + 1)), NULL,
                            number};
    const CxIniSection *earlier = cx_ini_section(ini, section.name);
    if (earlier)
        return cx_fail(error, "[%s] is also on line %d; keep one", section.name, earlier->line);
    if (ini->len == MAX_NAMES)
        return cx_fail(error, "more than the limit of %d sections", MAX_NAMES);
    section.pairs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(ini, g_memdup2(&section, sizeof section));
    return true;
}

static bool add_pair(CxIni *ini, char *line, int number, GError **error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return cx_fail(error, "expected 'key = value' or '[section]', not '%.60s'", line);
    if (!ini->len)
        return cx_fail(error, "a key stands before the first [section]");
    *equals = '\0';
    char *value = g_strstrip(equals + 1);
    size_t length = strlen(value);
    if (length > 1 && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1) {
        value[length - 1] = '\0';
        value++;
    }
    CxIniSection *section = ini->pdata[ini->len - 1];
    CxIniPair pair = {normal_name(line, true), cx_intern(value), number};
    const CxIniPair *earlier = find_pair(section, pair.key);
    if (earlier)
        return cx_fail(error, "'%s' is also on line %d; keep one", pair.key, earlier->line);
    if (section->pairs->len == MAX_NAMES)
        return cx_fail(error, "more than the limit of %d keys", MAX_NAMES);
    g_ptr_array_add(section->pairs, g_memdup2(&pair, sizeof pair));
    return true;
}

/* A key has no `[` before its `=`, and a section's name ends its line. A repository may have both.
 */
static bool goes_on(const char *line)
{
    return !cx_text_capture(line, "\\A\\s*([^[=]*=|\\[[^]]*\\]?\\s*\\z)");
}

CxIni *cx_ini_parse(const char *text, size_t size, const char *origin, GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL))
        return cx_fail_null(error, "%s is not UTF-8 text; save it as UTF-8", origin);
    g_autofree char *typed = g_strndup(text, size);
    g_autofree char *whole = cx_text_replace(typed, "\xC2\xA0", " "); /* Pasted from a web page. */
    const char *after_mark = cx_text_after(whole, "\xEF\xBB\xBF");
    g_auto(GStrv) lines =
        g_regex_split_simple("\r\n?|\n", after_mark ? after_mark : whole, G_REGEX_RAW, 0);
    g_autoptr(CxIni) ini = g_ptr_array_new_with_free_func(section_free);
    for (int i = 0; lines[i]; i++) {
        int number = i + 1;
        g_autoptr(GString) line = g_string_new(strip_comment(lines[i]));
        if (!line->len)
            continue;
        while (line->str[line->len - 1] == ',' && lines[i + 1] &&
               goes_on(strip_comment(lines[i + 1])))
            g_string_append(line, lines[++i]);
        if (!(*line->str == '[' ? add_section : add_pair)(ini, line->str, number, error)) {
            g_prefix_error(error, "%s:%d: ", origin, number);
            return NULL;
        }
    }
    return g_steal_pointer(&ini);
}

const CxIniSection *cx_ini_section(const CxIni *ini, const char *name)
{
    CX_EACH (const CxIniSection *, section, ini)
        if (g_str_equal(section->name, name))
            return section;
    return NULL;
}

const char *cx_ini_get(const CxIniSection *section, const char *key)
{
    const CxIniPair *pair = section ? find_pair(section, key) : NULL;
    return pair && *pair->value ? pair->value : NULL;
}
