#include "setup/refresh.h"

#include "assemble/assembly.h"
#include "base/data.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/process.h"
#include "setup/selftest.h"

#include <string.h>

/* nvcc hands paths to a shell inside double quotes; the rest separate lists in PATH, -Wl and CMake,
 * or are syntax to the shell and Make. With =, CMake takes nvcc's link line for an assignment. */
#define UNUSABLE_CHARACTERS "\"'`$\\:;,=#|<>*?[]&()"

bool cx_kit_check_place(const char *place, GError **error)
{
    g_autofree char *shown = g_strescape(place, NULL);
    if (!g_utf8_validate(place, -1, NULL))
        return cx_fail(error, "the kit's path %s is not UTF-8; name another folder with -o", shown);
    for (const char *at = place; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(UNUSABLE_CHARACTERS, *at))
            return cx_fail(error,
                           "the kit's path %s has %s, which nvcc, CMake or Meson cannot take in a "
                           "path; name another folder with -o",
                           shown,
                           g_ascii_iscntrl(*at) ? "a control character"
                                                : cx_format("the character %c", *at));
    if (strstr(place, "cudart"))
        g_warning("the kit's path has 'cudart' in it, which breaks projects that derive NVRTC's "
                  "path from the runtime's");
    g_autoptr(json_t) json = cx_json_read(cx_format("%s/kit.json", place), NULL);
    /* A damaged kit is still ours to replace, but one from a later cudaxc is not. */
    if (json_object_get(json, "contents_key") &&
        !cx_json_check_format(json, CX_KIT_FORMAT, place, error))
        return false;
    bool is_kit = json_object_get(json, "contents_key") ||
                  (cx_fs_exists(cx_format("%s/" CX_STAGE_LISTING, place)) &&
                   cx_fs_exists(cx_format("%s/meson.ini", place)));
    return cx_stage_check_place(place, is_kit, "kit", error);
}

static const char *finish_digest(const CxDigest *digest)
{
    g_autofree char *hex = cx_digest_hex(digest);
    return cx_intern(hex);
}

static void add_folder(CxDigest *digest, const CxTree *tree)
{
    CX_EACH (const CxEntry *, entry, tree->entries) {
        cx_digest_add_text(digest, entry->path);
        cx_digest_add_text(digest, entry->link);
        cx_digest_add(digest, &entry->size, sizeof entry->size);
        cx_digest_add(digest, &entry->mtime, sizeof entry->mtime);
    }
}

static void add_request(CxDigest *digest, const json_t *request, const char *option)
{
    g_autoptr(CxList) values = cx_json_list(request, option);
    cx_digest_add_text(digest, cx_json_text(request, option));
    cx_digest_add_text(digest, cx_list_join(values, ","));
}

static const char *contents_key(const CxKitOrder *order, GError **error)
{
    const CxTarget *target = order->contents->target;
    g_autoptr(CxDigest) digest = cx_digest_new();
    cx_digest_add_text(digest, cx_data_build());
    cx_digest_add_text(digest, cx_target_describe(target));
    add_request(digest, order->plan->request, "with");
    CX_EACH (const CxArtifact *, artifact, order->artifacts) {
        const CxTree *folder =
            artifact->sha256 ? NULL : cx_contents_load_one(order->contents, artifact, error);
        if (folder)
            add_folder(digest, folder);
        else if (!artifact->sha256)
            return NULL;
        cx_digest_add_text(digest, artifact->sha256);
        cx_digest_add_text(digest, cx_role_name(artifact->role));
    }
    return finish_digest(digest);
}

static const char *inputs_key(const CxKitOrder *order, const char *contents)
{
    g_autoptr(CxDigest) digest = cx_digest_new();
    cx_digest_add_text(digest, contents);
    cx_digest_add_text(digest, order->plan->cuda);
    add_request(digest, order->plan->request, "gpu");
    add_request(digest, order->plan->request, "api");
    cx_digest_add_text(digest, cx_emulator_find(order->contents->target));
    cx_digest_add_text(digest, cx_process_find("cmake") ? "cmake" : NULL);
    for (guint i = 0; i < order->compilers->len; i++) {
        const char *program = g_array_index(order->compilers, CxCompiler, i).cxx;
        cx_digest_add_text(digest, program);
        cx_digest_add_text(digest, cx_fs_stamp(program));
    }
    return finish_digest(digest);
}

static bool stage_sources(CxAssembly *assembly, const CxKitOrder *order, GError **error)
{
    CxContents *contents = order->contents;
    if (!cx_contents_load(contents, order->artifacts, error))
        return false;
    g_autoptr(CxTree) cuda = cx_contents_cuda(contents, order->artifacts, NULL);
    g_autoptr(GPtrArray) layers = g_ptr_array_new();
    const CxTree *root = NULL;
    CX_EACH (const CxArtifact *, artifact, order->artifacts) {
        const CxTree *tree = cx_contents_get(contents, artifact);
        if (artifact->role == CX_ROLE_SYSROOT)
            g_ptr_array_add(layers, (void *)tree);
        else if (artifact->role == CX_ROLE_ROOT)
            root = tree;
        else if (artifact->role == CX_ROLE_COMPILER)
            cx_stage_put_tree(assembly->stage, "toolchain", tree);
    }
    if (root)
        g_ptr_array_add(layers, (void *)root);
    return (!layers->len || cx_sysroot_stage(assembly, layers, root, error)) &&
           cx_cuda_stage(assembly, cuda, error);
}

/* Needs neither the cache nor the sources, so a moved kit is mended offline. */
static bool take_over_sources(CxAssembly *assembly, const CxKit *old, GError **error)
{
    CX_EACH (const CxEntry *, entry, assembly->stage->old->entries)
        if (!entry->generated)
            cx_stage_put(assembly->stage, entry->path, entry);
    cx_list_extend(assembly->kit->board_libraries, old->board_libraries);
    assembly->kit->driver = old->driver;
    return cx_stage_check(assembly->stage, error);
}

static bool identify_downloaded(const CxAssembly *assembly, GArray *compilers, GError **error)
{
    const char *program = cx_target_get(assembly->target, "compiler-program");
    if (!program)
        program = assembly->target->android ? "bin/clang++"
                                            : cx_format("bin/%s-g++", assembly->target->triple);
    const char *ending = cx_format("/%s", program);
    CX_EACH (const CxEntry *, entry, assembly->stage->tree->entries)
        if (g_str_has_prefix(entry->path, "toolchain/") && g_str_has_suffix(entry->path, ending)) {
            g_array_set_size(compilers, 1);
            return cx_compiler_identify(&g_array_index(compilers, CxCompiler, 0),
                                        cx_stage_path(assembly->stage, entry->path),
                                        assembly->target, error);
        }
    return cx_fail(
        error, "the downloaded compiler has no %s; correct compiler-program in the target's file",
        program);
}

static bool choose_compiler(CxAssembly *assembly, const CxKitOrder *order, GError **error)
{
    CxKit *kit = assembly->kit;
    g_autoptr(GArray) downloaded = g_array_new(FALSE, TRUE, sizeof(CxCompiler));
    if (cx_artifacts_find_role(order->artifacts, CX_ROLE_COMPILER) &&
        !identify_downloaded(assembly, downloaded, error))
        return false;
    g_autofree char *header = cx_tree_read(
        assembly->stage->tree, cx_format("%s/include/crt/host_config.h", kit->target_dir));
    const CxCompiler *compiler = cx_compiler_choose(
        downloaded->len ? downloaded : order->compilers, assembly->target,
        cx_limits_of_header(kit->cuda_version, header ? header : ""), order->plan->compiler, error);
    if (!compiler)
        return false;
    assembly->compiler = *compiler;
    kit->compiler = compiler->label;
    kit->compiler_program = cx_assembly_relative(assembly, compiler->cxx);
    kit->compiler_stamp = downloaded->len ? "in the kit" : cx_fs_stamp(compiler->cxx);
    return true;
}

static bool generate(CxAssembly *assembly, const CxKitOrder *order, GError **error)
{
    if (!cx_cuda_complete(assembly, error) || !choose_compiler(assembly, order, error) ||
        !cx_platform_describe(assembly, error) || !cx_stubs_generate(assembly, error) ||
        !cx_pkgconfig_write(assembly, error) || !cx_emit(assembly, error))
        return false;
    cx_shims_write(assembly);
    g_autofree char *json = cx_kit_dump(assembly->kit);
    cx_stage_write_text(assembly->stage, "kit.json", json);
    return cx_stage_check(assembly->stage, error);
}

static bool assemble(const CxKitOrder *order, CxStage *stage, CxKit *kit, const CxKit *reusable,
                     GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    CxAssembly assembly = {.target = order->contents->target,
                           .request = order->plan->request,
                           .stage = stage,
                           .kit = kit};
    CxList **fields[] = {&assembly.flags,      &assembly.cxx_includes, &assembly.includes,
                         &assembly.start_dirs, &assembly.run_dirs,     &assembly.prefixes};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_ptr_array_add(lists, *fields[i] = cx_list_new());
    return (reusable ? take_over_sources(&assembly, reusable, error)
                     : stage_sources(&assembly, order, error)) &&
           generate(&assembly, order, error);
}

static CxKit *describe_kit(const CxKitOrder *order, GError **error)
{
    const CxTarget *target = order->contents->target;
    g_autoptr(CxKit) kit = cx_kit_new();
    kit->location = order->place;
    kit->target = target->name;
    kit->cuda_version = order->plan->cuda;
    kit->flavour = order->plan->flavour;
    kit->triple = target->triple;
    kit->loader = cx_target_get(target, "loader");
    kit->android_abi = cx_target_get(target, "android-abi");
    kit->driver = cx_target_get(target, "driver");
    kit->target_dir = cx_format("cuda/targets/%s", target->cuda_folder);
    kit->elf_machine = target->elf_machine;
    kit->bits = target->bits;
    g_autoptr(CxList) gpus = cx_target_gpus(target, order->plan->request);
    cx_list_extend(kit->gpu, gpus);
    if (!(kit->contents_key = contents_key(order, error)))
        return NULL;
    kit->inputs_key = inputs_key(order, kit->contents_key);
    return g_steal_pointer(&kit);
}

static bool prove(const CxKitOrder *order, const CxKit *kit, GError **error)
{
    const CxCache *cache = order->contents->cache;
    const char *key = cx_format("self-test %s %s", kit->inputs_key, kit->compiler);
    if (!order->self_test || cx_cache_recall(cache, key))
        return true;
    g_message("Self-test: building a kernel for %s", kit->target);
    if (!cx_self_test(kit, error))
        return false;
    cx_cache_remember(cache, key, "passed");
    return true;
}

/* The earlier kit, if its files are whole and come from the same sources. */
static CxKit *find_reusable(const CxKit *kit)
{
    g_autoptr(CxKit) old = cx_kit_read(kit->location, NULL);
    if (!old || old->contents_key != kit->contents_key)
        return NULL;
    g_autoptr(GError) damage = NULL;
    g_autoptr(CxTree) files = cx_stage_verify(kit->location, false, &damage);
    if (!files)
        g_message("The kit is damaged (%s); making it again", damage->message);
    return files ? g_steal_pointer(&old) : NULL;
}

CxKit *cx_kit_refresh(const CxKitOrder *order, CxKitChange *change, GError **error)
{
    g_autoptr(CxKit) kit = describe_kit(order, error);
    if (!kit)
        return NULL;
    g_autoptr(CxKit) old = find_reusable(kit);
    if (old && old->inputs_key == kit->inputs_key && old->location == kit->location) {
        *change = CX_KIT_UNCHANGED;
        return prove(order, old, error) ? g_steal_pointer(&old) : NULL;
    }
    /* Downloads come before the stage, whose lock would hold up setups of other targets. */
    if (!old && !cx_contents_load(order->contents, order->artifacts, error))
        return NULL;
    g_autoptr(CxStage) stage = cx_stage_open(order->place, error);
    if (!stage)
        return NULL;
    /* Another setup may have replaced the kit while this one waited. */
    if (old) {
        cx_kit_free(old);
        old = find_reusable(kit);
    }
    *change = stage->old->entries->len ? CX_KIT_UPDATED : CX_KIT_CREATED;
    kit->dir = stage->dir;
    if (!assemble(order, stage, kit, old, error) || !prove(order, kit, error) ||
        !cx_stage_publish(stage, error))
        return NULL;
    kit->dir = order->place;
    return g_steal_pointer(&kit);
}
