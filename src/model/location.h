/* A location is an http(s) URL or an absolute path. Results are interned. */
#pragma once

#include "base/error.h"
#include "base/text.h"

bool cx_location_is_url(const char *location);

/* Turns what a user typed into a location: file:// URLs and relative paths become absolute paths.
 * A user name and password are taken out of a URL, and kept aside for this run. */
CX_CHECKED const char *cx_location_parse(const char *text, GError **error);

/* The "user:password" that was given for the URL's server, percent-encoded; or NULL. */
const char *cx_location_credentials(const char *url);

/* Appends a relative path from an index. Fails if that path would lead out of the base. */
CX_CHECKED const char *cx_location_join(const char *base, const char *relative, GError **error);

/* The place of a URL in a mirror, which is itself a location: MIRROR/HOST/PATH. */
CX_CHECKED const char *cx_location_in_mirror(const char *mirror, const char *url, GError **error);

/* A path, percent-encoded. Commas are too, since they separate repositories. */
const char *cx_location_encode(const char *path);

/* A URL as it is, and a path as a file:// URL. */
const char *cx_location_as_url(const char *location);

/* A path as it is written in a file in `dir`: relative if the two share more than the root. */
const char *cx_location_store(const char *location, const char *dir);
const char *cx_location_restore(const char *stored, const char *dir);
