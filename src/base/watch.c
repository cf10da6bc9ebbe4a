/* The file holds HEADER and the result, each ended by a NUL; then for each path its state in eight
 * bytes and the path with a NUL; and last the size of all that, in eight bytes. */
#include "base/watch.h"

#include "base/cursor.h"
#include "base/fs.h"
#include "base/parallel.h"

#include <fcntl.h>
#include <string.h>

#define HEADER "cudaxc-watch 1"

/* FAT's times are the coarsest. */
enum { TIME_STEP_SECONDS = 2 };
enum { MAX_FILE_SIZE = 1 << 30, PATHS_A_PART = 512 };

struct CxWatch {
    GString *records;
    gint64 settled; /* A change from this second on is too recent. */
    bool is_spoilt;
};

CxWatch *cx_watch_new(void)
{
    CxWatch *watch = g_new(CxWatch, 1);
    *watch =
        (CxWatch){g_string_new(""), g_get_real_time() / G_USEC_PER_SEC - TIME_STEP_SECONDS, false};
    return watch;
}

void cx_watch_free(CxWatch *watch)
{
    if (watch)
        g_string_free(watch->records, true);
    g_free(watch);
}

static guint64 state_of(const struct stat *status)
{
    if (!status)
        return 0;
    const guint64 facts[] = {status->st_ino,
                             status->st_mode,
                             (guint64)status->st_size,
                             (guint64)status->st_mtim.tv_sec,
                             (guint64)status->st_mtim.tv_nsec,
                             (guint64)status->st_ctim.tv_sec,
                             (guint64)status->st_ctim.tv_nsec};
    guint64 state = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        state = (state + facts[i]) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return state;
}

void cx_watch_add(CxWatch *watch, const char *path, const struct stat *status)
{
    if (!watch)
        return;
    const guint64 state = state_of(status);
    g_string_append_len(watch->records, (const char *)&state, sizeof state);
    /* With a slash, a folder is asked for in the same opening as its files. */
    g_string_append(g_string_append(watch->records, path),
                    status && S_ISDIR(status->st_mode) ? "/" : "");
    g_string_append_c(watch->records, '\0');
    watch->is_spoilt |= status && status->st_ctime >= watch->settled;
}

void cx_watch_spoil(CxWatch *watch)
{
    if (watch)
        watch->is_spoilt = true;
}

void cx_watch_save(CxWatch *watch, const char *file, const char *result)
{
    if (watch->is_spoilt)
        return;
    GString *bytes = watch->records;
    g_string_prepend_len(bytes, result, (gssize)strlen(result) + 1);
    g_string_prepend_len(bytes, HEADER, sizeof HEADER);
    const guint64 size = bytes->len;
    g_string_append_len(bytes, (const char *)&size, sizeof size);
    cx_ignore(cx_fs_write(file, bytes->str, bytes->len, NULL));
    watch->is_spoilt = true;
}

static const char *next_record(const char *record)
{
    return strchr(record + sizeof(guint64), '\0') + 1;
}

static bool is_as_recorded(CxCursor *cursor, const char *record)
{
    guint64 state;
    memcpy(&state, record, sizeof state);
    const char *name = cx_cursor_move(cursor, record + sizeof state);
    struct stat status;
    bool is_there = fstatat(cursor->fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0;
    return state == state_of(is_there ? &status : NULL);
}

/* `bounds` has where each part's records start, and then where the last ones end. */
static bool part_is_as_recorded(guint part, void *bounds)
{
    const char *const *starts = bounds;
    g_auto(CxCursor) cursor = cx_cursor_start("");
    for (const char *record = starts[part]; record < starts[part + 1]; record = next_record(record))
        if (!is_as_recorded(&cursor, record))
            return false;
    return true;
}

static bool all_are_as_recorded(const char *record, const char *end)
{
    g_autoptr(GPtrArray) bounds = g_ptr_array_new();
    for (guint count = 0; record < end; record = next_record(record))
        if (count++ % PATHS_A_PART == 0)
            g_ptr_array_add(bounds, (void *)record);
    if (record > end)
        return false;
    g_ptr_array_add(bounds, (void *)end);
    return cx_parallel(bounds->len - 1, part_is_as_recorded, bounds->pdata);
}

const char *cx_watch_recall(const char *file)
{
    size_t length = 0;
    guint64 size = 0;
    g_autofree char *bytes = cx_fs_read(file, MAX_FILE_SIZE, &length, NULL);
    if (!bytes || length <= sizeof HEADER + sizeof size || !g_str_equal(bytes, HEADER))
        return NULL;
    memcpy(&size, bytes + length - sizeof size, sizeof size);
    const char *result = bytes + sizeof HEADER;
    return size == length - sizeof size &&
                   all_are_as_recorded(strchr(result, '\0') + 1, bytes + size)
               ? cx_intern(result)
               : NULL;
}
