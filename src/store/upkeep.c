#include "store/upkeep.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/listing.h"
#include "base/verify.h"

#include <string.h>
#include <sys/stat.h>

static int order_entries(const void *a, const void *b)
{
    return strcmp(((const CxCacheEntry *)a)->name, ((const CxCacheEntry *)b)->name);
}

static CxCacheEntry describe(const CxCache *cache, const char *sha256)
{
    const char *dir = cx_cache_path(cache, "trees", sha256);
    g_autofree char *name = cx_fs_read(cx_format("%s/name", dir), 4096, NULL, NULL);
    CxCacheEntry entry = {sha256, cx_intern(name ? name : ""), 0, 0};
    struct stat status;
    if (stat(cx_cache_path(cache, "archives", sha256), &status) == 0) {
        entry.size = (guint64)status.st_size;
        entry.used = status.st_mtime;
    }
    if (stat(dir, &status) == 0)
        entry.used = status.st_mtime;
    g_autoptr(CxTree) tree = cx_listing_load(cx_format("%s/index", dir), dir, NULL);
    if (tree)
        CX_EACH (const CxEntry *, file, tree->entries)
            entry.size += file->size;
    return entry;
}

GArray *cx_cache_entries(const CxCache *cache)
{
    g_autoptr(CxList) names = cx_fs_list(cx_cache_path(cache, "trees", ""));
    g_autoptr(CxList) archives = cx_fs_list(cx_cache_path(cache, "archives", ""));
    CX_EACH (const char *, name, archives)
        if (!cx_fs_exists(cx_cache_path(cache, "trees", name)))
            cx_list_add(names, name);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(CxCacheEntry));
    CX_EACH (const char *, name, names)
        if (cx_digest_parse(name)) {
            CxCacheEntry entry = describe(cache, cx_digest_parse(name));
            g_array_append_val(entries, entry);
        }
    g_array_sort(entries, order_entries);
    return entries;
}

static bool remove_damaged(const CxCache *cache, const CxCacheEntry *entry, const char *area,
                           GError **error)
{
    const CxArtifact artifact = {.name = entry->name, .sha256 = entry->sha256};
    g_auto(CxFd) lock =
        cx_interrupt_check(error) ? cx_cache_lock_entry(cache, &artifact, error) : -1;
    return lock >= 0 && cx_fs_remove(cx_cache_path(cache, area, entry->sha256), error);
}

static const char *find_damage(const char *dir)
{
    const char *files = cx_format("%s/files", dir);
    g_autoptr(GError) fault = NULL;
    g_autoptr(CxTree) tree = cx_listing_load(cx_format("%s/index", dir), files, &fault);
    return tree && cx_tree_verify(tree, files, CX_VERIFY_THOROUGH, &fault)
               ? NULL
               : cx_intern(fault->message);
}

bool cx_cache_verify(const CxCache *cache, const CxCacheEntry *entry, const char **damage,
                     GError **error)
{
    const char *archive = cx_cache_path(cache, "archives", entry->sha256);
    g_autofree char *actual = cx_digest_of_file(archive, NULL);
    if (cx_fs_exists(archive) && g_strcmp0(actual, entry->sha256) != 0) {
        *damage = "the archive has changed";
        if (!remove_damaged(cache, entry, "archives", error))
            return false;
    }
    const char *dir = cx_cache_path(cache, "trees", entry->sha256);
    const char *fault = cx_fs_exists(dir) ? find_damage(dir) : NULL;
    if (!fault)
        return true;
    *damage = fault;
    return remove_damaged(cache, entry, "trees", error);
}

static bool remove_older(const CxCache *cache, const char *area, gint64 time, GError **error)
{
    g_autoptr(CxList) names = cx_fs_list(cx_cache_path(cache, area, ""));
    CX_EACH (const char *, name, names) {
        const char *path = cx_cache_path(cache, area, name);
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_mtime < time && !cx_fs_remove(path, error))
            return false;
    }
    return true;
}

bool cx_cache_prune(const CxCache *cache, gint64 time, GArray *removed, GError **error)
{
    g_autoptr(GArray) entries = cx_cache_entries(cache);
    for (guint i = 0; i < entries->len; i++) {
        const CxCacheEntry *entry = &g_array_index(entries, CxCacheEntry, i);
        if (entry->used >= time)
            continue;
        if (!cx_fs_remove(cx_cache_path(cache, "trees", entry->sha256), error) ||
            !cx_fs_remove(cx_cache_path(cache, "archives", entry->sha256), error))
            return false;
        g_array_append_val(removed, *entry);
    }
    return remove_older(cache, "staging", G_MAXINT64, error) &&
           remove_older(cache, "partial", G_MAXINT64, error) &&
           remove_older(cache, "locks", G_MAXINT64, error) &&
           remove_older(cache, "boards", time, error) &&
           remove_older(cache, "indexes", time, error) && remove_older(cache, "notes", time, error);
}
