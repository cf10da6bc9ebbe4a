#include "setup/setup.h"

#include "base/fs.h"
#include "model/request.h"
#include "source/plan.h"

#include <string.h>
#include <unistd.h>

static bool check_options(const CxTarget *target, const json_t *request, GError **error)
{
    g_autoptr(CxList) foreign =
        cx_list_words(target->android ? "cc sysroot apt keyring packages" : "ndk api");
    CX_EACH (const char *, option, foreign)
        if (json_object_get(request, option))
            return cx_fail_usage(error, "--%s is %sfor Android targets; leave it out for %s",
                                 option, target->android ? "not " : "", target->name);
    return true;
}

/* Better to hear of it before the download than after. */
static bool check_writable(const char *path, GError **error)
{
    const char *dir = cx_path_parent(path);
    while (!cx_fs_exists(dir))
        dir = cx_path_parent(dir);
    return access(dir, W_OK) == 0 || cx_fail_errno(error, "write", path);
}

static bool plans_agree(const CxPlan *a, const CxPlan *b)
{
    g_autoptr(json_t) left = cx_plan_to_json(a, "/");
    g_autoptr(json_t) right = cx_plan_to_json(b, "/");
    return json_equal(left, right);
}

static bool resolve(CxSetup *setup, CxContents *contents, const CxSetupOptions *options,
                    const CxLock *lock, const CxPlan *locked, GError **error)
{
    g_autoptr(json_t) request = cx_request_merge(locked ? locked->request : NULL, options->request);
    g_autoptr(CxList) changes = cx_request_changes(locked ? locked->request : request, request);
    bool is_redefined = locked && locked->definition != setup->target->definition;
    if (is_redefined)
        cx_list_add(changes, "the target's file");
    if (!check_options(setup->target, request, error))
        return false;
    if (options->locked && !locked)
        return cx_fail(error,
                       "--locked: %s has no entry for %s; run setup once without --locked, and "
                       "commit the lock",
                       lock->path, setup->target->name);
    if (options->locked && changes->len)
        return cx_fail(error,
                       "--locked: this would change %s (%s); run setup without --locked "
                       "to change it",
                       lock->path, cx_list_join(changes, "; "));
    CX_EACH (const char *, change, changes)
        g_message("Changed from the lock: %s", change);
    setup->plan =
        cx_plan_resolve(contents, request, options->update || is_redefined ? NULL : locked,
                        !options->dry_run, error);
    if (!setup->plan)
        return false;
    setup->from_lock = locked && !options->update && plans_agree(setup->plan, locked);
    if (options->locked && !setup->from_lock)
        return cx_fail(error,
                       "--locked: the local files that %s names have changed; restore them, or "
                       "run setup without --locked",
                       lock->path);
    if (locked && g_strcmp0(locked->cuda, setup->plan->cuda) != 0 && setup->plan->cuda)
        g_message("Changed from the lock: CUDA %s -> %s", locked->cuda, setup->plan->cuda);
    return true;
}

/* Adds the pinned download where nothing installed suits, and fails now if nothing ever could. */
static bool plan_compiler(CxSetup *setup, const CxSetupOptions *options, const GArray *installed,
                          GError **error)
{
    const CxTarget *target = setup->target;
    const json_t *request = setup->plan->request;
    if (cx_artifacts_find_role(setup->artifacts, CX_ROLE_COMPILER) ||
        json_object_get(request, "cc") || json_object_get(request, "ndk"))
        return true;
    CxLimits limits = cx_limits_of_release(setup->plan->cuda);
    g_autoptr(GError) lack = NULL;
    const CxCompiler *best =
        cx_compiler_choose(installed, target, limits, setup->plan->compiler, &lack);
    if (cx_compiler_suits_board(best, target))
        return true;
    CxArtifact pinned;
    if (cx_compiler_pinned(target, limits, &pinned) &&
        (!target->android || options->accept_ndk_licence)) {
        g_message("No installed compiler suits; taking %s %s", pinned.name,
                  pinned.version ? pinned.version : "as pinned");
        cx_artifacts_add(setup->artifacts, &pinned);
        cx_artifacts_add(setup->plan->artifacts, &pinned);
        return true;
    }
    /* One that the table calls too new gets a second chance with the header. */
    if (installed->len)
        return true;
    if (options->dry_run)
        g_warning("%s", lack->message);
    else
        g_propagate_error(error, g_steal_pointer(&lack));
    return options->dry_run;
}

static void ignore_in_git(const char *place)
{
    const char *parent = cx_path_parent(place);
    const char *path = cx_format("%s/.gitignore", parent);
    if (g_str_equal(cx_path_name(parent), ".cudaxc") && !cx_fs_exists(path))
        cx_ignore(cx_fs_write(path, "*\n", 2, NULL));
}

static bool make_kit(CxSetup *setup, const CxKitOrder *order, GError **error)
{
    g_autoptr(GError) failure = NULL;
    setup->kit = cx_kit_refresh(order, &setup->change, &failure);
    if (!setup->kit) {
        if (setup->from_lock && failure->code == CX_ERROR_MISSING)
            cx_error_append(
                &failure,
                "; the lock names it, but it is gone from there, so run 'cudaxc setup %s --update'",
                setup->target->name);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    ignore_in_git(order->place);
    CxPlan *plan = setup->plan;
    if (plan->compiler && plan->compiler != setup->kit->compiler)
        g_warning("the lock was made with %s, and this kit uses %s; --update records this one",
                  plan->compiler, setup->kit->compiler);
    if (!plan->compiler)
        plan->compiler = setup->kit->compiler;
    return true;
}

static bool run(CxSetup *setup, CxCache *cache, const CxSetupOptions *options, GError **error)
{
    g_autofree char *name = g_strstrip(g_ascii_strdown(options->target, -1));
    const CxTarget *host = cx_target_host(error);
    g_autoptr(CxLock) lock =
        host ? cx_lock_read(options->lock ? options->lock : "cudaxc.lock", error) : NULL;
    if (!lock)
        return false;
    const CxPlan *locked = g_hash_table_lookup(lock->plans, name);
    /* A board's default JetPack moves on with cudaxc, and the lock's must not. */
    if (!(setup->target =
              cx_target_load(name, locked && !options->update ? locked->jetpack : NULL, error)))
        return false;
    const char *place =
        cx_path_real(options->output ? options->output : cx_format(".cudaxc/%s", name));
    if (!options->dry_run && (!cx_kit_check_place(place, error) ||
                              (!options->locked && !locked && !check_writable(lock->path, error))))
        return false;
    if (cx_path_below(lock->path, place))
        return cx_fail_usage(
            error, "the kit %s would hold the lock file; name a folder of its own with -o", place);

    g_autoptr(CxContents) contents = cx_contents_new(cache, setup->target);
    if (!resolve(setup, contents, options, lock, locked, error))
        return false;
    setup->artifacts = cx_artifacts_for_host(setup->plan->artifacts, host->cpu);
    g_autoptr(GArray) installed =
        cx_compiler_candidates(setup->target, setup->plan->request, error);
    if (!installed || !plan_compiler(setup, options, installed, error))
        return false;
    const CxKitOrder order = {contents,  setup->plan, setup->artifacts,
                              installed, place,       options->self_test};
    return options->dry_run || (make_kit(setup, &order, error) &&
                                (options->locked || (locked && plans_agree(locked, setup->plan)) ||
                                 cx_lock_save(lock->path, name, setup->plan, error)));
}

CxSetup *cx_setup(CxCache *cache, const CxSetupOptions *options, GError **error)
{
    g_autoptr(CxSetup) setup = g_new0(CxSetup, 1);
    return run(setup, cache, options, error) ? g_steal_pointer(&setup) : NULL;
}

void cx_setup_free(CxSetup *setup)
{
    if (!setup)
        return;
    cx_target_free(setup->target);
    cx_plan_free(setup->plan);
    g_clear_pointer(&setup->artifacts, g_ptr_array_unref);
    cx_kit_free(setup->kit);
    g_free(setup);
}
