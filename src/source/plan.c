#include "source/plan.h"

#include "base/fs.h"
#include "model/request.h"
#include "source/apt.h"
#include "source/cuda_source.h"
#include "source/toolkit.h"

#define CUDA_OPTIONS "cuda, cudnn, with, from, sysroot"
#define SYSROOT_OPTIONS "sysroot, apt, keyring, packages"

static bool is_in(const CxArtifacts *artifacts, const CxArtifact *wanted)
{
    CX_EACH (const CxArtifact *, artifact, artifacts)
        if (artifact->location == wanted->location && artifact->sha256 == wanted->sha256 &&
            artifact->version == wanted->version)
            return true;
    return false;
}

/* Whether the files that --from and --sysroot name are still those of the lock. */
static bool local_is_unchanged(const CxLocal *local, const CxPlan *locked, const CxTarget *target)
{
    CX_EACH (const CxArtifact *, artifact, local->artifacts)
        if (!is_in(locked->artifacts, artifact))
            return false;
    g_autoptr(CxList) sources = cx_json_list(locked->request, "from");
    CX_EACH (const CxArtifact *, artifact, locked->artifacts) {
        CxToolkit toolkit;
        if (!artifact->sha256 && artifact->role == CX_ROLE_TOOLKIT &&
            cx_toolkit_inspect(&toolkit, artifact->location, target, NULL) &&
            toolkit.version != artifact->version)
            return false;
        if (cx_list_has(sources, cx_path_parent(artifact->location)) && !local->redists->len &&
            !is_in(local->artifacts, artifact))
            return false;
    }
    return true;
}

static void keep_locked(CxPlan *plan, const CxPlan *locked, bool (*is_kept)(CxRole))
{
    CX_EACH (const CxArtifact *, artifact, locked->artifacts)
        if (is_kept(artifact->role))
            cx_artifacts_add(plan->artifacts, artifact);
}

static bool is_cuda_or_root(CxRole role)
{
    return cx_role_is_cuda(role) || role == CX_ROLE_ROOT;
}

static bool is_sysroot(CxRole role)
{
    return role == CX_ROLE_SYSROOT;
}

static bool is_compiler(CxRole role)
{
    return role == CX_ROLE_COMPILER;
}

CxPlan *cx_plan_resolve(CxContents *contents, json_t *request, const CxPlan *locked, bool peek,
                        GError **error)
{
    const CxTarget *target = contents->target;
    g_autoptr(GError) lack = NULL;
    g_autoptr(CxLocal) local = cx_local_list(contents->cache, target, request, &lack);
    /* Locked packages that are gone from their folder may still be in the cache or in the kit. */
    bool keeps_cuda =
        locked && cx_request_agrees(locked->request, request, CUDA_OPTIONS) &&
        (local ? local_is_unchanged(local, locked, target) : lack->code == CX_ERROR_MISSING);
    if (!local && !keeps_cuda) {
        g_propagate_error(error, g_steal_pointer(&lack));
        return NULL;
    }
    g_autoptr(CxPlan) plan = cx_plan_new(request);
    plan->jetpack = target->jetpack;
    plan->definition = target->definition;
    if (keeps_cuda) {
        keep_locked(plan, locked, is_cuda_or_root);
        plan->cuda = locked->cuda;
        plan->flavour = locked->flavour;
    } else if (!cx_cuda_source_choose(contents, local, locked, peek, plan, error)) {
        return NULL;
    }
    if (locked && cx_request_agrees(locked->request, request, SYSROOT_OPTIONS))
        keep_locked(plan, locked, is_sysroot);
    else if (!cx_apt_resolve_sysroot(contents->cache, target, request, plan->artifacts, error))
        return NULL;
    if (locked && cx_request_agrees(locked->request, request, "cuda, from, cc, ndk")) {
        keep_locked(plan, locked, is_compiler);
        plan->compiler = locked->compiler;
    }
    return g_steal_pointer(&plan);
}
