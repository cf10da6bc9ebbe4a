#include "base/cursor.h"

#include "base/fs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

CxCursor cx_cursor_start(const char *top)
{
    GString *folder = g_string_append_c(g_string_new(top), '/');
    return (CxCursor){-1, folder, folder->len, false};
}

void cx_cursor_clear(CxCursor *cursor)
{
    if (cursor->fd >= 0)
        close(cursor->fd);
    g_string_free(cursor->folder, true);
}

const char *cx_cursor_move(CxCursor *cursor, const char *path)
{
    const char *name = cx_path_name(path);
    size_t length = (size_t)(name - path);
    GString *folder = cursor->folder;
    if (cursor->has_moved && folder->len - cursor->start == length &&
        memcmp(folder->str + cursor->start, path, length) == 0)
        return name;
    g_string_append_len(g_string_truncate(folder, cursor->start), path, (gssize)length);
    if (cursor->fd >= 0)
        close(cursor->fd);
    cursor->fd = open(folder->str, O_PATH | O_DIRECTORY | O_CLOEXEC);
    cursor->has_moved = true;
    return name;
}
