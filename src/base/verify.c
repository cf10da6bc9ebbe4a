#include "base/verify.h"

#include "base/cursor.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/listing.h"
#include "base/parallel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `name` is relative to `fd`. */
typedef struct {
    int fd;
    const char *name;
} Place;

static bool has_bytes(const CxEntry *entry, Place place)
{
    g_auto(CxFd) fd = openat(place.fd, place.name, O_RDONLY | O_CLOEXEC);
    g_autoptr(CxDigest) digest = cx_digest_new();
    g_autofree char *sha256 = fd >= 0 && cx_digest_add_fd(digest, fd, place.name, NULL, NULL)
                                  ? cx_digest_hex(digest)
                                  : NULL;
    return cx_text_equal(sha256, entry->sha256);
}

static bool has_target(const CxEntry *entry, Place place)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(place.fd, place.name, target, sizeof target);
    return length == (ssize_t)strlen(entry->link) && !memcmp(target, entry->link, (size_t)length);
}

static mode_t right_mode(const CxEntry *entry, mode_t mode)
{
    mode_t readable = (mode & 0444) | S_IRUSR;
    mode_t runnable = (mode & 0111) | (mode & S_IXUSR ? 0 : readable >> 2);
    if (entry->generated)
        return (mode & 0777) | (entry->executable ? runnable : 0);
    return readable | (entry->executable ? runnable : 0);
}

static bool verify(const CxEntry *entry, Place place, CxVerify how, GError **error)
{
    struct stat status;
    if (fstatat(place.fd, place.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return cx_fail_as(error, CX_ERROR_DAMAGED, "%s is missing", entry->path);
    if (entry->link)
        return has_target(entry, place) ||
               cx_fail_as(error, CX_ERROR_DAMAGED, "%s has changed", entry->path);

    mode_t mode = right_mode(entry, status.st_mode);
    bool has_mode = how == CX_VERIFY_BYTES || mode == (status.st_mode & 0777);
    bool has_time = status.st_mtime == entry->mtime;
    bool is_hashed = entry->sha256 && (how == CX_VERIFY_THOROUGH || !has_time || !has_mode);
    if (!S_ISREG(status.st_mode) || (guint64)status.st_size != entry->size ||
        !(is_hashed ? has_bytes(entry, place) : has_time)) {
        /* So that a quick look sees it too, from every kit that shares the file. */
        if (has_time && how == CX_VERIFY_THOROUGH && !cx_interrupt_signal())
            utimensat(place.fd, place.name, NULL, AT_SYMLINK_NOFOLLOW);
        return cx_fail_as(error, CX_ERROR_DAMAGED, "%s has changed", entry->path);
    }
    /* A cache that is read-only or another user's serves as it is, if its programs run. */
    if (has_mode || (how == CX_VERIFY_AND_MEND && (fchmodat(place.fd, place.name, mode, 0) == 0 ||
                                                   !entry->executable || status.st_mode & S_IXUSR)))
        return true;
    return cx_fail_as(error, CX_ERROR_DAMAGED, "the mode of %s has changed", entry->path);
}

bool cx_entry_verify(const CxEntry *entry, const char *dir, CxVerify how, GError **error)
{
    g_autofree char *path = g_strconcat(dir, "/", entry->path, NULL);
    return verify(entry, (Place){AT_FDCWD, path}, how, error);
}

typedef struct {
    CxCursor cursor;
    CxVerify how;
    bool has_links;
    GError *damage; /* The first. */
} Inspection;

static void inspect(const CxEntry *entry, void *data)
{
    Inspection *inspection = data;
    if ((entry->link && !inspection->has_links) ||
        (inspection->damage && inspection->how != CX_VERIFY_THOROUGH))
        return;
    const char *name = cx_cursor_move(&inspection->cursor, entry->path);
    verify(entry, (Place){inspection->cursor.fd, name}, inspection->how,
           inspection->damage ? NULL : &inspection->damage);
}

static bool conclude(Inspection *inspection, GError **error)
{
    cx_cursor_clear(&inspection->cursor);
    if (!inspection->damage)
        return true;
    g_propagate_error(error, inspection->damage);
    return false;
}

bool cx_tree_verify(const CxTree *tree, const char *dir, CxVerify how, GError **error)
{
    Inspection inspection = {cx_cursor_start(dir), how, false, NULL};
    CX_EACH (const CxEntry *, entry, tree->entries)
        inspect(entry, &inspection);
    return conclude(&inspection, error);
}

typedef struct {
    const char *path, *dir;
    CxVerify how;
    guint count;
    GError **damage; /* The first of each part. */
} Parts;

static bool verify_part(guint number, void *data)
{
    const Parts *parts = data;
    GError **damage = &parts->damage[number];
    Inspection inspection = {cx_cursor_start(parts->dir), parts->how, true, NULL};
    bool is_read = cx_listing_each(parts->path, parts->dir, (CxListingPart){number, parts->count},
                                   inspect, &inspection, damage);
    return (conclude(&inspection, is_read ? damage : NULL) && is_read) ||
           parts->how == CX_VERIFY_THOROUGH;
}

bool cx_listing_verify(const char *path, const char *dir, CxVerify how, GError **error)
{
    guint count = cx_listing_count_parts(path);
    g_autofree GError **damage = g_new0(GError *, count);
    cx_parallel(count, verify_part, &(Parts){path, dir, how, count, damage});
    bool is_whole = true;
    for (guint i = 0; i < count; i++)
        if (damage[i]) {
            g_propagate_error(is_whole ? error : NULL, damage[i]);
            is_whole = false;
        }
    return is_whole;
}
