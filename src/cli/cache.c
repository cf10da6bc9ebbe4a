#include "cli/command.h"

#include "base/fs.h"
#include "cli/output.h"
#include "store/upkeep.h"

enum { SECONDS_A_DAY = 86400 };

static gboolean all;
static int days = 30;

static const GOptionEntry options[] = {
    {"older-than", 0, 0, G_OPTION_ARG_INT, &days, "Prune what was not used for this long (30)",
     "DAYS"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Prune everything", NULL},
    G_OPTION_ENTRY_NULL,
};

static void print_entries(const CxCall *call, const GArray *entries, const char *key,
                          const char *summary)
{
    g_autoptr(json_t) result = json_pack("{s[]}", key);
    guint64 total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const CxCacheEntry *entry = &g_array_index(entries, CxCacheEntry, i);
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(entry->used);
        g_autofree char *date = g_date_time_format(time, "%F");
        json_t *item = cx_json_add_object(result, key);
        cx_json_set_text(item, "name", entry->name);
        cx_json_set_text(item, "sha256", entry->sha256);
        cx_json_set_text(item, "used", date);
        json_object_set_new(item, "size", json_integer((json_int_t)entry->size));
        total += entry->size;
        if (!call->json)
            cx_print("%.12s %10s  %s  %s\n", entry->sha256, cx_size_text(entry->size), date,
                     entry->name);
    }
    if (call->json)
        cx_print_json(result);
    else
        cx_print("%s: %u archives, %s\n", summary, entries->len, cx_size_text(total));
}

static bool verify(const CxCall *call, const CxCache *cache, GError **error)
{
    g_autoptr(GArray) entries = cx_cache_entries(cache);
    g_autoptr(GArray) damaged = g_array_new(FALSE, FALSE, sizeof(CxCacheEntry));
    for (guint i = 0; i < entries->len; i++) {
        const CxCacheEntry *entry = &g_array_index(entries, CxCacheEntry, i);
        const char *damage = NULL;
        if (!cx_cache_verify(cache, entry, &damage, error))
            return false;
        if (damage) {
            g_warning("%s: %s", *entry->name ? entry->name : entry->sha256, damage);
            g_array_append_val(damaged, *entry);
        }
    }
    print_entries(call, damaged, "damaged",
                  cx_format("Verified %u archives. Damaged", entries->len));
    return !damaged->len || cx_fail(error, "the cache had damaged files, which are now removed; "
                                           "the next setup fetches them again");
}

static bool run(CxCall *call, GError **error)
{
    const char *action = call->arguments->pdata[0];
    g_autoptr(CxList) actions = cx_list_words("dir list verify prune");
    if (!cx_list_has(actions, action))
        return cx_fail_usage(error, "cache takes dir, list, verify or prune, not '%s'%s", action,
                             cx_list_suggest(actions, action));
    if (days < 0)
        return cx_fail_usage(error, "--older-than takes a number of days from 0 up");
    g_autoptr(CxCache) cache = cx_cache_for_command(true, error);
    if (!cache)
        return false;
    if (g_str_equal(action, "dir")) {
        g_autoptr(json_t) result = json_object();
        cx_json_set_text(result, "dir", cache->home);
        if (call->json)
            cx_print_json(result);
        else
            cx_print("%s\n", cache->home);
        return true;
    }
    bool prunes = g_str_equal(action, "prune");
    if (cx_fs_exists(cache->dir) && !cx_cache_open(cache, prunes, error))
        return false;
    if (g_str_equal(action, "verify"))
        return verify(call, cache, error);
    g_autoptr(GArray) entries =
        prunes ? g_array_new(FALSE, FALSE, sizeof(CxCacheEntry)) : cx_cache_entries(cache);
    gint64 time = all || !days ? G_MAXINT64
                               : g_get_real_time() / G_USEC_PER_SEC - (gint64)days * SECONDS_A_DAY;
    if (prunes && !cx_cache_prune(cache, time, entries, error))
        return false;
    print_entries(call, entries, prunes ? "removed" : "entries", prunes ? "Removed" : "In all");
    return true;
}

const CxCommand cx_command_cache = {
    .name = "cache",
    .parameters = "dir|list|verify|prune",
    .summary = "Look after the cache",
    .example = "cudaxc cache prune --older-than 7",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
