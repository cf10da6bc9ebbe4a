#include "source/redist.h"

#include "base/digest.h"
#include "base/fs.h"
#include "model/location.h"
#include "model/release.h"
#include "store/metadata.h"

enum { MAX_MANIFEST_SIZE = 4 << 20 };

/* A platform holds either the file or one variant for each CUDA release, such as cuda12. */
static const json_t *find_leaf(const json_t *platform, const char *cuda)
{
    if (json_object_get(platform, "relative_path"))
        return platform;
    const json_t *exact =
        json_object_get(platform, cx_format("cuda%s", cx_version_fields(cuda, 2)));
    return exact ? exact
                 : json_object_get(platform, cx_format("cuda%s", cx_version_fields(cuda, 1)));
}

static bool add_leaf(const CxServerQuery *query, const char *base, const json_t *leaf,
                     CxArtifact artifact, GError **error)
{
    const char *path = cx_json_text(leaf, "relative_path");
    const char *size = cx_json_text(leaf, "size");
    artifact.sha256 = cx_digest_parse(cx_json_text(leaf, "sha256"));
    artifact.size = size ? g_ascii_strtoull(size, NULL, 10)
                         : (guint64)MAX(json_integer_value(json_object_get(leaf, "size")), 0);
    if (!path || !artifact.sha256)
        return cx_fail(error, "the manifest gives no path or no SHA-256 checksum for %s",
                       artifact.name);
    if (!(artifact.location = cx_location_join(base, path, error)))
        return false;
    cx_artifacts_add(query->artifacts, &artifact);
    return true;
}

static bool fail_no_build(const CxServerQuery *query, const char *platform, GError **error)
{
    const char *since = cx_target_get(query->target, "server-since");
    if (since && cx_version_within(query->cuda, NULL, since))
        return cx_fail(error,
                       "CUDA %s has no Tegra build (%s); choose one of %s with --cuda, name the "
                       "board, as in jetson-xavier@5.1.2, or use sbsa-linux for an Arm server",
                       query->cuda, platform, cx_release_with_tegra(since));
    return cx_fail(error, "CUDA %s has no build for %s; choose another release with --cuda",
                   query->cuda, platform);
}

static bool pick_for_hosts(const CxServerQuery *query, const char *base, const json_t *entry,
                           CxArtifact artifact, GError **error)
{
    const CxTarget *host = cx_target_host(error);
    if (!host)
        return false;
    CX_EACH (const CxTarget *, machine, cx_target_build_machines()) {
        const char *platform = cx_target_get(machine, "platform");
        const json_t *leaf = find_leaf(json_object_get(entry, platform), query->cuda);
        artifact.role = CX_ROLE_NVCC;
        artifact.host = machine->cpu;
        if (!leaf && machine == host)
            return cx_fail(error, "the manifest of CUDA %s has no nvcc for this machine (%s)",
                           query->cuda, platform);
        if (leaf && !add_leaf(query, base, leaf, artifact, error))
            return false;
    }
    return true;
}

static bool pick_component(const CxServerQuery *query, const char *base, const json_t *manifest,
                           const CxIniSection *component, GError **error)
{
    g_autoptr(CxList) names = cx_list_words(cx_ini_get(component, "redist"));
    CxArtifact artifact = {.name = component->name, .role = CX_ROLE_TARGET};
    const json_t *entry = NULL;
    CX_EACH (const char *, name, names)
        if (!entry && (entry = json_object_get(manifest, name)))
            artifact.name = cx_intern(name);
    artifact.version = cx_json_text(entry, "version");
    if (cx_ini_get(component, "side"))
        return pick_for_hosts(query, base, entry, artifact, error);

    const char *platform = cx_target_build(query->target, query->cuda, "platform");
    const json_t *builds = json_object_get(entry, platform);
    const json_t *leaf = find_leaf(builds, query->cuda);
    if (leaf)
        return add_leaf(query, base, leaf, artifact, error);
    const CxLibrary *required = cx_selection_required_from(query->selection, component);
    if (!required)
        return true;
    if (cx_ini_get(component, "always"))
        return fail_no_build(query, platform, error);
    if (builds)
        return cx_fail(error,
                       "%s %s has no %s variant for CUDA %s; choose another release with --%s",
                       artifact.name, artifact.version, platform, query->cuda, artifact.name);
    return cx_fail(
        error,
        "NVIDIA ships no %s for %s with CUDA %s; leave it out, or give its packages with --from",
        required->name, platform, query->cuda);
}

bool cx_redist_pick(const CxServerQuery *query, const char *base, const json_t *manifest,
                    const GPtrArray *components, GError **error)
{
    CX_EACH (const CxIniSection *, component, components)
        if (!pick_component(query, base, manifest, component, error))
            return false;
    return true;
}

static bool is_whole_manifest(const char *bytes, size_t size)
{
    json_error_t problem;
    g_autoptr(json_t) json = json_loadb(bytes, size, 0, &problem);
    return json || json_error_code(&problem) != json_error_premature_end_of_input;
}

bool cx_redist_resolve(const CxServerQuery *query, const char *base, const char *label,
                       const GPtrArray *components, GError **error)
{
    const char *location = cx_location_join(base, cx_format("redistrib_%s.json", label), error);
    g_autoptr(GBytes) bytes = location ? cx_metadata_read(query->cache, location, MAX_MANIFEST_SIZE,
                                                          is_whole_manifest, error)
                                       : NULL;
    if (!bytes) {
        if (error && g_error_matches(*error, CX_ERROR, CX_ERROR_MISSING) && !query->cache->offline)
            cx_error_append(error, "; check that the release %s exists there", label);
        return false;
    }
    g_autoptr(json_t) manifest =
        cx_json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                      cx_format("the manifest %s", location), error);
    return manifest && cx_redist_pick(query, base, manifest, components, error);
}

CxList *cx_redist_labels(const char *dir)
{
    CxList *labels = cx_list_new();
    g_autoptr(CxList) names = cx_fs_list(dir);
    CX_EACH (const char *, name, names) {
        const char *label = cx_text_capture(name, "\\Aredistrib_([0-9.]+)\\.json\\z");
        if (label)
            cx_list_add(labels, label);
    }
    cx_list_sort_versions(labels);
    return labels;
}
