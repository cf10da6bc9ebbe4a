#include "model/location.h"

#include "base/fs.h"

#include <string.h>

/* By scheme, host and port. Kept out of every location, so that no message or file can show them.
 */
static GData *credentials;

bool cx_location_is_url(const char *location)
{
    return g_str_has_prefix(location, "https://") || g_str_has_prefix(location, "http://");
}

static const char *server_of(const char *url)
{
    return cx_text_capture(url, "\\A([a-z]+://[^/]*)");
}

/* What is refused is not shown: it may hold a password or a token. */
static const char *refuse(const char *what, GError **error)
{
    cx_error_set(error, CX_ERROR_USAGE,
                 "cannot use the %s: give a folder, or an http or https URL with no query, and "
                 "percent-encode any password",
                 what);
    return NULL;
}

/* A mistyped URL reads as a path, which later messages would print. */
static const char *parse_path(const char *path, GError **error)
{
    if (cx_text_capture(path, "(?s)(:.*@|://|\\A[^/]*@[^/]*\\.[a-zA-Z]+(?:[:/]|\\z))") &&
        !cx_fs_exists(path))
        return refuse("address", error);
    return cx_path_absolute(path);
}

const char *cx_location_parse(const char *text, GError **error)
{
    const char *trimmed = cx_text_capture(text, "(?s)\\A\\s*([A-Za-z][A-Za-z0-9+]*://.*?)\\s*\\z");
    text = trimmed ? trimmed : text;
    const char *scheme = cx_text_capture(text, "\\A([A-Za-z][A-Za-z0-9+]*)://");
    if (!scheme && !g_str_has_prefix(text, "file:/"))
        return parse_path(text, error);
    if (!scheme || g_ascii_strcasecmp(scheme, "file") == 0) {
        g_autofree char *path = g_filename_from_uri(text, NULL, NULL);
        return path ? parse_path(path, error) : refuse("file:// address", error);
    }

    g_autofree char *lower = g_ascii_strdown(scheme, -1);
    const char *rest = text + strlen(scheme) + 3;
    const char *user = cx_text_capture(rest, "\\A([^/]*)@");
    const char *url = cx_format("%s://%s", lower, user ? rest + strlen(user) + 1 : rest);
    /* With a slash in the password, its start reads as a port and its end as the path. */
    if (!cx_location_is_url(url) || strpbrk(url, "?# \t\r\n") ||
        !g_uri_is_valid(url, G_URI_FLAGS_NONE, NULL) || cx_text_capture(url, "(://[^/]*:.*@)"))
        return refuse(cx_format("%s:// address", lower), error);
    if (user)
        g_datalist_set_data(&credentials, server_of(url), (char *)user);
    return url;
}

const char *cx_location_credentials(const char *url)
{
    return g_datalist_get_data(&credentials, server_of(url));
}

const char *cx_location_join(const char *base, const char *relative, GError **error)
{
    g_autoptr(CxList) parts = cx_list_split(relative, "/");
    g_autoptr(GString) joined = g_string_new(base);
    if (g_str_has_suffix(base, "/"))
        g_string_truncate(joined, joined->len - 1);
    CX_EACH (const char *, part, parts) {
        if (g_str_equal(part, ".."))
            return cx_fail_null(error, "the path '%s' leads out of %s", relative, base);
        if (g_str_equal(part, "."))
            continue;
        g_string_append_c(joined, '/');
        if (cx_location_is_url(base))
            g_string_append_uri_escaped(joined, part, "+:", FALSE);
        else
            g_string_append(joined, part);
    }
    return cx_intern(joined->str);
}

const char *cx_location_in_mirror(const char *mirror, const char *url, GError **error)
{
    g_autofree char *path = g_uri_unescape_string(strstr(url, "://") + 3, NULL);
    if (!path)
        return cx_fail_null(error, "%s is no valid URL", url);
    return cx_location_join(mirror, path, error);
}

const char *cx_location_encode(const char *path)
{
    g_autofree char *encoded = g_uri_escape_string(path, "/", FALSE);
    return cx_intern(encoded);
}

const char *cx_location_as_url(const char *location)
{
    if (cx_location_is_url(location))
        return location;
    return cx_format("file://%s", cx_location_encode(location));
}

const char *cx_location_store(const char *location, const char *dir)
{
    if (*location != '/')
        return location;
    g_autofree char *top = g_strndup(location, strcspn(location + 1, "/") + 1);
    if (!cx_path_below(dir, top))
        return location;
    const char *relative = cx_path_relative(dir, location);
    return *relative == '.' ? relative : cx_format("./%s", relative);
}

const char *cx_location_restore(const char *stored, const char *dir)
{
    if (cx_location_is_url(stored))
        return stored;
    g_autofree char *path = g_canonicalize_filename(stored, dir);
    return cx_intern(path);
}
