#include "base/tree.h"

#include "base/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTING_HEADER "cudaxc-tree 1\n"
#define LISTING_FOOTER "end\n"

enum { MAX_LINK_HOPS = 40, MAX_TEXT_SIZE = 16 << 20, MAX_LISTING_SIZE = 1 << 30 };

static void entry_clear(CxEntry *entry)
{
    g_free(entry->link);
    g_free(entry->source);
    g_free(entry->sha256);
}

static void entry_free(void *data)
{
    CxEntry *entry = data;
    entry_clear(entry);
    g_free(entry->path);
    g_free(entry);
}

CxTree *cx_tree_new(void)
{
    CxTree *tree = g_new(CxTree, 1);
    tree->entries = g_ptr_array_new_with_free_func(entry_free);
    tree->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    return tree;
}

void cx_tree_free(CxTree *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->by_path);
    g_ptr_array_unref(tree->entries);
    g_free(tree);
}

void cx_tree_put(CxTree *tree, const char *path, const CxEntry *entry)
{
    CxEntry copy = *entry;
    copy.link = g_strdup(entry->link);
    copy.source = g_strdup(entry->source);
    copy.sha256 = g_strdup(entry->sha256);
    CxEntry *slot = g_hash_table_lookup(tree->by_path, path);
    if (slot) {
        entry_clear(slot);
        copy.path = slot->path;
    } else {
        slot = g_new(CxEntry, 1);
        copy.path = g_strdup(path);
        g_ptr_array_add(tree->entries, slot);
        g_hash_table_insert(tree->by_path, copy.path, slot);
    }
    *slot = copy;
}

void cx_tree_put_link(CxTree *tree, const char *path, const char *target)
{
    cx_tree_put(tree, path, &(CxEntry){.link = (char *)target});
}

const CxEntry *cx_tree_get(const CxTree *tree, const char *path)
{
    return g_hash_table_lookup(tree->by_path, path);
}

static void drop_last_part(GString *path)
{
    const char *slash = strrchr(path->str, '/');
    g_string_truncate(path, slash ? (gsize)(slash - path->str) : 0);
}

static bool walk(const CxTree *tree, GString *place, const char *path, int *hops)
{
    if (*path == '/')
        g_string_truncate(place, 0);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..")) {
            drop_last_part(place);
        } else if (**part && !g_str_equal(*part, ".")) {
            g_string_append(g_string_append(place, place->len ? "/" : ""), *part);
            const CxEntry *entry = cx_tree_get(tree, place->str);
            if (entry && entry->link) {
                drop_last_part(place);
                if (++*hops > MAX_LINK_HOPS || !walk(tree, place, entry->link, hops))
                    return false;
            }
        }
    }
    return true;
}

char *cx_tree_resolve(const CxTree *tree, const char *path)
{
    GString *place = g_string_new("");
    int hops = 0;
    return g_string_free(place, !walk(tree, place, path, &hops));
}

const CxEntry *cx_tree_file(const CxTree *tree, const char *path)
{
    g_autofree char *resolved = cx_tree_resolve(tree, path);
    return resolved ? cx_tree_get(tree, resolved) : NULL;
}

char *cx_tree_read(const CxTree *tree, const char *path)
{
    const CxEntry *entry = cx_tree_file(tree, path);
    return entry ? cx_fs_read(entry->source, MAX_TEXT_SIZE, NULL, NULL) : NULL;
}

/* The folders being scanned, innermost first: a followed link may lead back to one of them. */
typedef struct Ancestor {
    dev_t device;
    ino_t inode;
    const struct Ancestor *outer;
} Ancestor;

typedef struct {
    CxTree *tree;
    CxScan mode;
    bool (*enters)(const char *path);
    GString *source, *path; /* Of the name at hand. */
    guint unreadable;
    const char *first_fault;
} Scan;

static void note_unreadable(Scan *scan)
{
    if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && !scan->unreadable++)
        scan->first_fault = cx_format("%s (%s)", scan->source->str, g_strerror(errno));
}

static void scan_name(Scan *scan, int dir, const char *name, const Ancestor *outer);

static void scan_folder(Scan *scan, int dir, const char *name, const Ancestor *here)
{
    int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        note_unreadable(scan);
        return;
    }
    g_autoptr(CxList) names = cx_list_new();
    for (const struct dirent *item; (item = readdir(listing));)
        if (!g_str_equal(item->d_name, ".") && !g_str_equal(item->d_name, ".."))
            cx_list_add(names, item->d_name);
    cx_list_sort(names);
    if (here->outer && (g_str_equal(name, ".cudaxc") || cx_list_has(names, ".cudaxc-files")))
        g_ptr_array_set_size(names, 0);
    gsize source_length = scan->source->len, path_length = scan->path->len;
    CX_EACH (const char *, child, names) {
        g_string_append(g_string_append_c(scan->source, '/'), child);
        g_string_append(g_string_append(scan->path, path_length ? "/" : ""), child);
        scan_name(scan, fd, child, here);
        g_string_truncate(scan->source, source_length);
        g_string_truncate(scan->path, path_length);
    }
    closedir(listing);
}

static void scan_file(Scan *scan, int dir, const char *name, const struct stat *status)
{
    if (!(status->st_mode & S_IROTH) && faccessat(dir, name, R_OK, 0) != 0) {
        note_unreadable(scan);
        return;
    }
    guint64 changed =
        (guint64)status->st_ctim.tv_sec * 1000000000 + (guint64)status->st_ctim.tv_nsec;
    cx_tree_put(scan->tree, scan->path->str,
                &(CxEntry){.source = scan->source->str,
                           .size = (guint64)status->st_size,
                           .mtime = status->st_mtime,
                           .stamp = changed ^ GUINT64_SWAP_LE_BE(status->st_ino),
                           .executable = status->st_mode & S_IXUSR});
}

static void scan_name(Scan *scan, int dir, const char *name, const Ancestor *outer)
{
    struct stat status;
    if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        note_unreadable(scan);
        return;
    }
    if (S_ISLNK(status.st_mode)) {
        g_autofree char *target = g_file_read_link(scan->source->str, NULL);
        if (!target || (scan->mode == CX_SCAN_FOLLOWED && fstatat(dir, name, &status, 0) != 0)) {
            note_unreadable(scan);
            return;
        }
        if (scan->mode == CX_SCAN_AS_ROOT ||
            (outer && S_ISREG(status.st_mode) && !strchr(target, '/'))) {
            cx_tree_put_link(scan->tree, scan->path->str, target);
            return;
        }
    }
    if (S_ISREG(status.st_mode))
        scan_file(scan, dir, name, &status);
    if (!S_ISDIR(status.st_mode) || (outer && scan->enters && !scan->enters(scan->path->str)))
        return;
    for (const Ancestor *ancestor = outer; ancestor; ancestor = ancestor->outer)
        if (ancestor->device == status.st_dev && ancestor->inode == status.st_ino)
            return;
    scan_folder(scan, dir, name, &(Ancestor){status.st_dev, status.st_ino, outer});
}

void cx_tree_scan_only(CxTree *tree, const char *source, const char *path, CxScan mode,
                       bool (*enters)(const char *path))
{
    g_autoptr(GString) source_text = g_string_new(source);
    g_autoptr(GString) path_text = g_string_new(path);
    Scan scan = {tree, mode, enters, source_text, path_text, 0, NULL};
    scan_name(&scan, AT_FDCWD, source, NULL);
    if (scan.unreadable)
        g_warning("cannot read %s%s; what cannot be read is left out", scan.first_fault,
                  scan.unreadable > 1 ? cx_format(" and %u more", scan.unreadable - 1) : "");
}

void cx_tree_scan(CxTree *tree, const char *source, const char *path, CxScan mode)
{
    cx_tree_scan_only(tree, source, path, mode, NULL);
}

/* One line an entry, with tabs between: flags, path, then the link's target or else size, time
 * and digest. */
char *cx_tree_dump(const CxTree *tree)
{
    GString *listing = g_string_new(LISTING_HEADER);
    CX_EACH (const CxEntry *, entry, tree->entries) {
        g_autofree char *path = g_strescape(entry->path, NULL);
        g_string_append_printf(listing, "%c%s%s\t%s\t", entry->link ? 'l' : 'f',
                               entry->executable ? "x" : "", entry->generated ? "g" : "", path);
        if (entry->link) {
            g_autofree char *target = g_strescape(entry->link, NULL);
            g_string_append_printf(listing, "%s\n", target);
        } else {
            g_string_append_printf(listing, "%" G_GUINT64_FORMAT "\t%" G_GINT64_FORMAT "\t%s\n",
                                   entry->size, entry->mtime, entry->sha256 ? entry->sha256 : "");
        }
    }
    return g_string_free(g_string_append(listing, LISTING_FOOTER), FALSE);
}

static bool stays_inside(const char *path)
{
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (!length || (length == 2 && g_str_has_prefix(part, "..")))
            return false;
        if (!*(part += length))
            return true;
    }
}

/* In place. g_strcompress does not take a backslash with nothing after it. */
static bool unescape(char *text)
{
    if (!strchr(text, '\\'))
        return true;
    for (const char *at = text; *at; at++)
        if (*at == '\\' && !*++at)
            return false;
    g_autofree char *plain = g_strcompress(text);
    memcpy(text, plain, strlen(plain) + 1);
    return true;
}

/* `source` starts with the folder and a slash, which are `start` bytes. */
static bool parse_line(CxTree *tree, char *line, GString *source, gsize start)
{
    enum { FLAGS, PATH, SIZE, TIME, DIGEST, FIELDS, TARGET = SIZE };
    char *fields[FIELDS];
    int count = 0;
    bool is_link = *line == 'l';
    while (line && count < FIELDS)
        fields[count++] = strsep(&line, "\t");
    if (line || count != (is_link ? TARGET + 1 : FIELDS) || !unescape(fields[PATH]) ||
        !unescape(fields[TARGET]) || !stays_inside(fields[PATH]))
        return false;

    CxEntry entry = {.shareable = true,
                     .executable = strchr(fields[FLAGS], 'x'),
                     .generated = strchr(fields[FLAGS], 'g')};
    if (is_link) {
        entry.link = fields[TARGET];
    } else {
        entry.source = g_string_append(g_string_truncate(source, start), fields[PATH])->str;
        entry.size = g_ascii_strtoull(fields[SIZE], NULL, 10);
        entry.mtime = g_ascii_strtoll(fields[TIME], NULL, 10);
        entry.sha256 = *fields[DIGEST] ? fields[DIGEST] : NULL;
    }
    cx_tree_put(tree, fields[PATH], &entry);
    return true;
}

CxTree *cx_tree_parse(const char *listing, const char *dir, GError **error)
{
    g_autoptr(CxTree) tree = cx_tree_new();
    g_autoptr(GString) line = g_string_new("");
    g_autoptr(GString) source = g_string_append_c(g_string_new(dir), '/');
    gsize start = source->len;
    const char *at = cx_text_after(listing, LISTING_HEADER);
    for (const char *end; at && (end = strchr(at, '\n')); at = end + 1) {
        if (g_str_equal(at, LISTING_FOOTER))
            return g_steal_pointer(&tree);
        g_string_append_len(g_string_truncate(line, 0), at, end - at);
        if (!parse_line(tree, line->str, source, start))
            break;
    }
    cx_error_set(error, CX_ERROR_DAMAGED, "the list of the files in %s is damaged", dir);
    return NULL;
}

CxTree *cx_tree_load(const char *listing_path, const char *dir, GError **error)
{
    g_autofree char *listing = cx_fs_read(listing_path, MAX_LISTING_SIZE, NULL, error);
    return listing ? cx_tree_parse(listing, dir, error) : NULL;
}
