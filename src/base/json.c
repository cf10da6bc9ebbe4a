#include "base/json.h"

#include "base/fs.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_SIZE = 16 << 20 };

json_t *cx_json_parse(const char *text, size_t size, const char *origin, GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL))
        return cx_fail_null(error, "%s is not UTF-8 text; save it as UTF-8", origin);
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        size -= 3;
    }
    json_error_t problem;
    g_autoptr(json_t) value = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(value))
        return g_steal_pointer(&value);
    if (value)
        return cx_fail_null(error, "%s holds a list where a JSON object belongs", origin);
    if (memmem(text, size, "<<<<<<< ", 8))
        return cx_fail_null(error, "%s has an unresolved merge conflict; keep one side of it",
                            origin);
    g_autofree char *start = g_strndup(text, MIN(size, 256));
    if (*g_strchug(start) == '<')
        return cx_fail_null(error,
                            "%s is a web page, not JSON; a proxy or a login page may stand "
                            "in the way",
                            origin);
    return cx_fail_null(error, "%s is not valid JSON: line %d: %s", origin, problem.line,
                        problem.text);
}

json_t *cx_json_read(const char *path, GError **error)
{
    size_t size = 0;
    g_autofree char *text = cx_fs_read(path, MAX_FILE_SIZE, &size, error);
    return text ? cx_json_parse(text, size, path, error) : NULL;
}

char *cx_json_dump(const json_t *value)
{
    char *dumped = json_dumps(value, JSON_INDENT(2) | JSON_SORT_KEYS);
    char *text = g_strconcat(dumped, "\n", NULL);
    free(dumped);
    return text;
}

bool cx_json_check_format(const json_t *object, int newest, const char *origin, GError **error)
{
    json_int_t format = json_integer_value(json_object_get(object, "format"));
    if (format < 1)
        return cx_fail(error, "%s has no format version, so cudaxc did not write it", origin);
    if (format > newest)
        return cx_fail(error,
                       "%s has the newer format version %lld, and this cudaxc reads up to %d; "
                       "upgrade cudaxc",
                       origin, format, newest);
    return true;
}

const char *cx_json_text(const json_t *object, const char *key)
{
    return cx_intern(json_string_value(json_object_get(object, key)));
}

CxList *cx_json_list(const json_t *object, const char *key)
{
    CxList *list = cx_list_new();
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(object, key), index, item)
        if (json_is_string(item))
            cx_list_add(list, json_string_value(item));
    return list;
}

CxList *cx_json_keys(const json_t *object)
{
    CxList *keys = cx_list_new();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        cx_list_add(keys, key);
    cx_list_sort(keys);
    return keys;
}

static json_t *valid_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

void cx_json_set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, valid_string(text));
}

void cx_json_set_list(json_t *object, const char *key, const CxList *list)
{
    json_t *array = json_array();
    CX_EACH (const char *, item, list)
        json_array_append_new(array, valid_string(item));
    json_object_set_new(object, key, array);
}

json_t *cx_json_add_object(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_t *item = json_object();
    json_array_append_new(json_object_get(object, key), item);
    return item;
}
