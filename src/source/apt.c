#include "source/apt.h"

#include "base/data.h"
#include "source/repository.h"

#include <string.h>

enum { NEWEST_GCC = 30 };

/* `kind` is "apt" for the distribution's keys and "cuda" for NVIDIA's. */
static bool load_with_target_keys(CxCache *cache, CxSolver *solver, const CxTarget *target,
                                  const char *repositories, const char *kind,
                                  const char *architecture, GError **error)
{
    g_autoptr(CxList) keys = cx_list_split(cx_target_get(target, cx_format("%s-key", kind)), ",");
    const CxTrust trust = {keys, cx_target_get(target, cx_format("%s-fingerprints", kind))};
    return !repositories ||
           cx_repository_load(cache, solver, repositories, architecture, trust, error);
}

static bool find_any(CxSolver *solver, const char *choices, CxPackage *package)
{
    g_autoptr(CxList) names = cx_list_split(choices, "|?");
    CX_EACH (const char *, name, names)
        if (cx_solver_find(solver, name, package))
            return true;
    return false;
}

static bool pick_component(const CxServerQuery *query, CxSolver *solver,
                           const CxIniSection *component, const char *host, GError **error)
{
    g_autofree char *release = g_strdelimit(g_strdup(cx_version_fields(query->cuda, 2)), ".", '-');
    g_autofree char *named = cx_text_replace(cx_ini_get(component, "apt"), "${release}", release);
    g_autofree char *text = cx_text_replace(named, "${major}", cx_version_fields(query->cuda, 1));
    g_autoptr(CxList) items = cx_list_split(text, ",");
    bool is_needed =
        cx_ini_get(component, "always") || cx_selection_required_from(query->selection, component);
    CX_EACH (const char *, item, items) {
        CxPackage package;
        if (find_any(solver, item, &package)) {
            if (!cx_repository_add(query->artifacts, &package, host ? CX_ROLE_NVCC : CX_ROLE_TARGET,
                                   host, error))
                return false;
        } else if (is_needed && !strchr(item, '?')) {
            return cx_fail(error, "NVIDIA's repository for %s has no package %s%s; %s",
                           query->target->name, item, host ? cx_format(" for %s", host) : "",
                           cx_ini_get(component, "always")
                               ? "choose another release of JetPack or CUDA"
                               : "leave that library out, or give its files with --from");
        }
    }
    return true;
}

/* `machine` is a build machine for the compiler's programs, or NULL for the target's files. */
static bool pick_side(const CxServerQuery *query, const GPtrArray *components,
                      const CxTarget *machine, GError **error)
{
    const CxTarget *target = query->target;
    const char *architecture = cx_target_get(machine ? machine : target, "deb-arch");
    /* The board's own nvcc serves a build machine with the board's CPU. */
    const char *key = machine && !g_str_equal(machine->cpu, target->cpu) ? "host-apt" : "cuda-apt";
    g_autoptr(CxSolver) solver = NULL;
    CX_EACH (const CxIniSection *, component, components) {
        if (!cx_ini_get(component, "side") != !machine)
            continue;
        if (!cx_target_get(target, key))
            return cx_fail(error, "target %s names no repository in '%s'", target->name, key);
        if (!solver) {
            solver = cx_solver_new(architecture);
            if (!load_with_target_keys(query->cache, solver, target, cx_target_get(target, key),
                                       "cuda", architecture, error))
                return false;
        }
        if (!pick_component(query, solver, component, machine ? machine->cpu : NULL, error))
            return false;
    }
    return true;
}

bool cx_apt_resolve_cuda(const CxServerQuery *query, const GPtrArray *components, GError **error)
{
    CX_EACH (const CxTarget *, machine, cx_target_build_machines())
        if (!pick_side(query, components, machine, error))
            return false;
    return pick_side(query, components, NULL, error);
}

/* The one of the distribution's default gcc, which need not be the newest that it has. */
static const char *find_libstdcxx(CxSolver *solver, const CxTarget *target, GError **error)
{
    CxPackage package;
    int from_default = cx_solver_find(solver, "g++", &package)
                           ? cx_text_number(cx_text_capture(package.version, "\\A(?:\\d+:)?(\\d+)"))
                           : 0;
    const int preferred[] = {from_default, cx_text_number(cx_target_get(target, "gcc"))};
    for (int i = 0; i < 2 + NEWEST_GCC; i++)
        if (cx_solver_find(solver,
                           cx_format("libstdc++-%d-dev", i < 2 ? preferred[i] : NEWEST_GCC + 2 - i),
                           &package))
            return package.name;
    return cx_fail_null(error,
                        "the repositories have no libstdc++-N-dev package for %s; add the "
                        "distribution's main repository with --apt",
                        cx_target_get(target, "deb-arch"));
}

static bool load_sysroot_repositories(CxCache *cache, CxSolver *solver, const CxTarget *target,
                                      const CxRequest *request, bool with_nvidia, GError **error)
{
    const char *architecture = cx_target_get(target, "deb-arch");
    const CxList *given = request->apt, *keyrings = request->keyring;
    const char *repositories = given->len ? cx_list_join(given, ",") : cx_target_get(target, "apt");
    if (!(keyrings->len ? cx_repository_load(cache, solver, repositories, architecture,
                                             (CxTrust){keyrings, NULL}, error)
                        : load_with_target_keys(cache, solver, target, repositories, "apt",
                                                architecture, error)))
        return false;
    return given->len || !with_nvidia ||
           (load_with_target_keys(cache, solver, target, cx_target_get(target, "cuda-apt"), "cuda",
                                  architecture, error) &&
            load_with_target_keys(cache, solver, target, cx_target_get(target, "board-apt"), "cuda",
                                  architecture, error));
}

bool cx_apt_has_repositories(const CxTarget *target, const CxRequest *request)
{
    return (request->apt->len || cx_target_get(target, "apt")) && cx_target_get(target, "deb-arch");
}

bool cx_apt_resolve_sysroot(CxCache *cache, const CxTarget *target, const CxRequest *request,
                            int gcc, CxArtifacts *artifacts, GError **error)
{
    g_autoptr(CxList) names = cx_list_new();
    cx_list_extend(names, request->packages);
    bool has_repositories = cx_apt_has_repositories(target, request);
    if (!names->len && (request->sysroot || !has_repositories))
        return true;
    if (!has_repositories)
        return cx_fail_usage(error,
                             "%s has no repositories to take --packages from; name a board, "
                             "or give them with --apt",
                             target->name);
    g_autoptr(CxList) own = cx_list_words(cx_target_get(target, "packages"));
    cx_list_extend(names, own);
    g_autoptr(CxSolver) solver = cx_solver_new(cx_target_get(target, "deb-arch"));
    if (!load_sysroot_repositories(cache, solver, target, request, names->len, error))
        return false;
    const char *libstdcxx =
        gcc ? cx_format("libstdc++-%d-dev", gcc) : find_libstdcxx(solver, target, error);
    if (!libstdcxx)
        return false;

    const CxIniSection *rules = cx_ini_section(cx_data_ini("targets/sysroot.ini"), "packages");
    g_autoptr(CxList) always = cx_list_words(cx_ini_get(rules, "always"));
    g_autoptr(CxList) assumed = cx_list_words(cx_ini_get(rules, "assume-present"));
    g_autoptr(CxList) l4t = cx_list_words(cx_target_get(target, "l4t"));
    cx_list_extend(names, always);
    cx_list_add(names, libstdcxx);
    /* Point releases of L4T share a suite, so its packages come in several versions. */
    const char *preferred = l4t->len ? cx_format("%s-", (char *)l4t->pdata[0]) : NULL;
    g_autoptr(GArray) packages = cx_solver_solve(solver, names, assumed, preferred, error);
    for (guint i = 0; packages && i < packages->len; i++)
        if (!cx_repository_add(artifacts, &g_array_index(packages, CxPackage, i), CX_ROLE_SYSROOT,
                               NULL, error))
            return false;
    return packages;
}
