#include "base/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LISTING_HEADER "cudaxc-tree 1\n"
#define LISTING_FOOTER "end\n"

/* A part has the lines that start in so many bytes, and the last one has the rest too. */
enum { PART_SIZE = 64 << 10 };
static const CxListingPart whole = {0, 1};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* One line an entry, with tabs between: flags, path, then the link's target or else size, time
 * and digest. */
char *cx_listing_dump(const CxTree *tree)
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
        size_t length = (size_t)(strchrnul(part, '/') - part);
        if (!length || (length == 2 && part[0] == '.' && part[1] == '.'))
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

/* The entry points into the line, and into `source`, whose first `start` bytes are the folder and a
 * slash. */
static bool parse_line(CxEntry *entry, char *line, GString *source, gsize start)
{
    enum { FLAGS, PATH, SIZE, TIME, DIGEST, FIELDS, TARGET = SIZE };
    char *fields[FIELDS];
    int count = 0;
    bool is_link = *line == 'l';
    while (line && count < FIELDS) {
        fields[count++] = line;
        if ((line = strchr(line, '\t')))
            *line++ = '\0';
    }
    if (line || count != (is_link ? TARGET + 1 : FIELDS) || !unescape(fields[PATH]) ||
        !unescape(fields[TARGET]) || !stays_inside(fields[PATH]))
        return false;

    *entry = (CxEntry){.path = fields[PATH],
                       .shareable = true,
                       .executable = strchr(fields[FLAGS], 'x'),
                       .generated = strchr(fields[FLAGS], 'g')};
    if (is_link) {
        entry->link = fields[TARGET];
    } else {
        entry->source = g_string_append(g_string_truncate(source, start), fields[PATH])->str;
        entry->size = g_ascii_strtoull(fields[SIZE], NULL, 10);
        entry->mtime = g_ascii_strtoll(fields[TIME], NULL, 10);
        entry->sha256 = *fields[DIGEST] ? fields[DIGEST] : NULL;
    }
    return true;
}

static bool read_entries(FILE *file, const char *dir, CxListingPart part, CxListingVisit *visit,
                         void *data, GError **error)
{
    g_autoptr(GString) source = g_string_append_c(g_string_new(dir), '/');
    gsize start = source->len;
    g_autofree char *line = NULL;
    size_t room = 0;
    /* The first line is the header, or the end of the earlier part's last one. */
    off_t offset = part.number ? (off_t)part.number * PART_SIZE - 1 : 0;
    ssize_t length = fseeko(file, offset, SEEK_SET) == 0 ? getline(&line, &room, file) : -1;
    for (bool is_sound = length > 0 && (part.number || g_str_equal(line, LISTING_HEADER));
         is_sound;) {
        offset += length;
        if (part.number + 1 < part.count && offset >= (off_t)(part.number + 1) * PART_SIZE)
            return true;
        if ((length = getline(&line, &room, file)) <= 0 || line[length - 1] != '\n')
            break;
        if (g_str_equal(line, LISTING_FOOTER) && getc(file) == EOF)
            return true;
        line[length - 1] = '\0';
        CxEntry entry;
        if ((is_sound = parse_line(&entry, line, source, start)))
            visit(&entry, data);
    }
    return cx_fail_as(error, CX_ERROR_DAMAGED, "the list of the files in %s is damaged", dir);
}

guint cx_listing_count_parts(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (guint)CLAMP(status.st_size / PART_SIZE, 1, G_MAXUINT16) : 1;
}

bool cx_listing_each(const char *path, const char *dir, CxListingPart part, CxListingVisit *visit,
                     void *data, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    return file ? read_entries(file, dir, part, visit, data, error)
                : cx_fail_errno(error, "read", path);
}

static void add(const CxEntry *entry, void *tree)
{
    cx_tree_put(tree, entry->path, entry);
}

CxTree *cx_listing_parse(const char *text, const char *dir, GError **error)
{
    g_autoptr(CxTree) tree = cx_tree_new();
    g_autoptr(FILE) file = fmemopen((char *)text, strlen(text), "r");
    if (!file)
        g_error("out of memory");
    return read_entries(file, dir, whole, add, tree, error) ? g_steal_pointer(&tree) : NULL;
}

CxTree *cx_listing_load(const char *path, const char *dir, GError **error)
{
    g_autoptr(CxTree) tree = cx_tree_new();
    return cx_listing_each(path, dir, whole, add, tree, error) ? g_steal_pointer(&tree) : NULL;
}
