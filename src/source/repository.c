#include "source/repository.h"

#include "base/digest.h"
#include "io/signature.h"
#include "io/unpack.h"
#include "model/location.h"
#include "store/metadata.h"

#include <string.h>
#include <time.h>

enum { MAX_KEY_SIZE = 4 << 20, MAX_RELEASE_SIZE = 16 << 20, MAX_INDEX_SIZE = 256 << 20 };

typedef struct {
    CxCache *cache;
    const char *base;
    const char *suite_dir; /* Where the release file and the indexes are. */
    const GByteArray *keyring;
    const CxList *fingerprints;
} Repository;

static GByteArray *load_keys(CxCache *cache, CxTrust trust, GError **error)
{
    g_autoptr(GByteArray) keyring = g_byte_array_new();
    if (!trust.keys->len)
        return cx_fail_null(
            error,
            "no key is known to check the repository's signature; give it with --keyring FILE");
    CX_EACH (const char *, key, trust.keys) {
        const char *location = cx_location_parse(key, error);
        if (location && cx_location_is_url(location) && !trust.fingerprints)
            return cx_fail_null(
                error, "the key %s has no pinned fingerprint; add one to the target's file",
                location);
        g_autoptr(GBytes) bytes =
            location ? cx_metadata_read(cache, location, MAX_KEY_SIZE, NULL, error) : NULL;
        if (!bytes || !cx_keyring_add(keyring, bytes, location, error))
            return NULL;
    }
    return g_steal_pointer(&keyring);
}

static bool is_whole_signature(const char *bytes, size_t size)
{
    return !g_str_has_prefix(bytes, "-----BEGIN PGP") ||
           g_strstr_len(bytes, (gssize)size, "-----END PGP");
}

static GBytes *read_file(const Repository *repository, const char *name, GError **error)
{
    return cx_metadata_read(repository->cache, cx_format("%s/%s", repository->suite_dir, name),
                            MAX_RELEASE_SIZE, is_whole_signature, error);
}

static bool check_date(const char *release, GError **error)
{
    const char *until = cx_text_capture(release, "^Valid-Until:\\s*(.*\\S)");
    struct tm fields = {0};
    if (!until)
        return true;
    if (!strptime(until, "%a, %d %b %Y %H:%M:%S", &fields))
        return cx_fail(error, "its Valid-Until date '%s' cannot be read", until);
    return timegm(&fields) >= time(NULL) ||
           cx_fail(
               error,
               "it expired on %s; use a mirror that is up to date, or check this machine's clock",
               until);
}

static char *read_release(const Repository *repository, GError **error)
{
    g_autoptr(GError) lack = NULL;
    g_autoptr(GBytes) file = read_file(repository, "InRelease", &lack);
    g_autoptr(GBytes) signature = NULL;
    if (g_error_matches(lack, CX_ERROR, CX_ERROR_MISSING) &&
        (file = read_file(repository, "Release", NULL)) &&
        !(signature = read_file(repository, "Release.gpg", NULL)))
        return cx_fail_null(error,
                            "%s is unsigned: it has neither InRelease nor Release.gpg; sign "
                            "it, or use another repository",
                            repository->suite_dir);
    if (!file) {
        g_propagate_error(error, g_steal_pointer(&lack));
        return NULL;
    }
    g_autofree char *release =
        cx_signature_verify(file, signature, repository->keyring, repository->fingerprints, error);
    if (!release || !check_date(release, error)) {
        g_prefix_error(error, "cannot trust the release file of %s: ", repository->suite_dir);
        return NULL;
    }
    return g_steal_pointer(&release);
}

bool cx_repository_find_index(const char *release, const char *path, const char **sha256,
                              guint64 *size)
{
    g_autofree char *literal = g_regex_escape_string(path, -1);
    const char *line =
        cx_text_capture(release, cx_format("^ ([0-9a-fA-F]{64} +\\d+) +(?:\\./)?%s\\r?$", literal));
    if (line) {
        *sha256 = cx_digest_parse(cx_format("%.64s", line));
        *size = g_ascii_strtoull(line + 64, NULL, 10);
    }
    return line;
}

/* A release file also lists forms of an index that the server does not keep. */
static bool load_index(const Repository *repository, CxSolver *solver, const char *release,
                       const char *index, GError **error)
{
    static const char *const endings[] = {".xz", ".gz", ".zst", ".bz2", ""};
    g_autoptr(GError) failure = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(endings) && (!failure || failure->code == CX_ERROR_MISSING);
         i++) {
        const char *path = cx_format("%s%s", index, endings[i]);
        const char *location = cx_format("%s/%s", repository->suite_dir, path);
        const char *sha256 = NULL;
        guint64 size = 0;
        if (!cx_repository_find_index(release, path, &sha256, &size))
            continue;
        if (size > MAX_INDEX_SIZE)
            return cx_fail(error, "%s is larger than the limit of %d MiB", location,
                           MAX_INDEX_SIZE >> 20);
        g_clear_error(&failure);
        g_autoptr(GBytes) bytes =
            cx_metadata_read_pinned(repository->cache, location, sha256, size, &failure);
        if (!bytes)
            continue;
        g_autoptr(GString) text =
            cx_decompress(g_bytes_get_data(bytes, NULL), size, MAX_INDEX_SIZE, error);
        if (!text)
            g_prefix_error(error, "%s: ", location);
        return text && cx_solver_add(solver, repository->base, text, error);
    }
    if (!failure)
        return cx_fail(
            error,
            "%s lists no %s with a SHA-256 checksum; check the component and the architecture",
            repository->suite_dir, index);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool load_one(Repository *repository, CxSolver *solver, const char *line,
                     const char *architecture, GError **error)
{
    g_autoptr(CxList) words = cx_list_split(line, " \t");
    if (words->len < 2)
        return cx_fail(error, "write a repository as 'URL SUITE [COMPONENT...]'");
    const char *suite = words->pdata[1];
    bool is_flat = g_str_has_suffix(suite, "/") || g_str_equal(suite, ".");
    if (!(repository->base = cx_location_parse(words->pdata[0], error)) ||
        !(repository->suite_dir = cx_location_join(
              repository->base, is_flat ? suite : cx_format("dists/%s", suite), error)))
        return false;
    g_autofree char *release = read_release(repository, error);
    if (!release || is_flat)
        return release && load_index(repository, solver, release, "Packages", error);
    if (words->len == 2)
        cx_list_add(words, "main");
    for (guint i = 2; i < words->len; i++)
        if (!load_index(repository, solver, release,
                        cx_format("%s/binary-%s/Packages", (char *)words->pdata[i], architecture),
                        error))
            return false;
    return true;
}

bool cx_repository_load(CxCache *cache, CxSolver *solver, const char *repositories,
                        const char *architecture, CxTrust trust, GError **error)
{
    g_autoptr(GByteArray) keyring = load_keys(cache, trust, error);
    if (!keyring)
        return false;
    g_autoptr(CxList) fingerprints = cx_list_words(trust.fingerprints);
    g_autoptr(CxList) lines = cx_list_split(repositories, ",");
    Repository repository = {.cache = cache, .keyring = keyring, .fingerprints = fingerprints};
    CX_EACH (const char *, line, lines)
        if (!load_one(&repository, solver, line, architecture, error))
            return false;
    return true;
}

bool cx_repository_add(CxArtifacts *artifacts, const CxPackage *package, CxRole role,
                       const char *host, GError **error)
{
    if (!package->sha256 || !*package->file)
        return cx_fail(error, "the index of %s gives no file or no SHA-256 checksum for %s",
                       package->base, package->name);
    const CxArtifact artifact = {package->name,
                                 package->version,
                                 cx_location_join(package->base, package->file, error),
                                 package->sha256,
                                 host,
                                 package->size,
                                 role};
    if (artifact.location)
        cx_artifacts_add(artifacts, &artifact);
    return artifact.location;
}
