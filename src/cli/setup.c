#include "cli/command.h"

#include "base/fs.h"
#include "cli/output.h"
#include "emit/preset.h"
#include "model/location.h"
#include "model/request.h"
#include "setup/setup.h"
#include "store/fetch.h"

static json_t *request;
static char *output, *lock;
static gboolean locked, update, offline, dry_run, no_self_test, preset, accept_ndk_licence;

static gboolean on_request(const char *option, const char *value, void *data, GError **error)
{
    (void)data;
    if (!request)
        request = json_object();
    return cx_request_add(request, option + 2, value, error);
}

#define REQUEST(name, text, value)                                                                 \
    {                                                                                              \
        name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, __extension__(void *) on_request,  \
            text, value                                                                            \
    }
#define FLAG(name, variable, text)                                                                 \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_NONE, &(variable), text, NULL                                     \
    }

static const GOptionEntry options[] = {
    REQUEST("cuda", "The CUDA release; X.Y is its newest known patch", "X.Y[.Z]"),
    REQUEST("with", "Libraries, by CMake's CUDA:: names, or all", "NAME,..."),
    REQUEST("gpu", "GPU architectures to build for by default", "SM,..."),
    REQUEST("from", "A toolkit, packages or a redist server; repeatable", "PATH|URL"),
    REQUEST("cudnn", "The cuDNN release for --with cudnn", "X.Y.Z"),
    REQUEST("cc", "The cross compiler, a gcc or clang", "PROGRAM"),
    REQUEST("sysroot", "A board's root file system", "DIR|ARCHIVE"),
    REQUEST("apt", "Build the sysroot from this repository; repeatable",
            "'URL SUITE [COMPONENT...]'"),
    REQUEST("keyring", "The keys that sign those repositories", "FILE"),
    REQUEST("packages", "More packages in the sysroot", "NAME,..."),
    REQUEST("ndk", "The Android NDK", "DIR"),
    REQUEST("api", "The Android API level", "N"),
    FLAG("accept-ndk-license", accept_ndk_licence, "Accept Google's terms, to download an NDK"),
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The kit's folder (.cudaxc/TARGET)", "DIR"},
    {"lock", 0, 0, G_OPTION_ARG_FILENAME, &lock, "The lock file (cudaxc.lock)", "FILE"},
    FLAG("locked", locked, "Fail if the lock would change"),
    FLAG("update", update, "Resolve afresh"),
    FLAG("offline", offline, "Open no socket"),
    FLAG("dry-run", dry_run, "Print the plan and its download size"),
    FLAG("no-self-test", no_self_test, "Skip the closing build"),
    FLAG("cmake-preset", preset, "Add a preset to CMakeUserPresets.json"),
    G_OPTION_ENTRY_NULL,
};

static void print_json(const CxSetup *setup, const CxList *gpus, guint64 download)
{
    const char *cuda = setup->kit ? setup->kit->cuda_version : setup->plan->cuda;
    g_autoptr(json_t) result =
        json_pack("{ssss?sss[]sI}", "target", setup->target->name, "cuda_version", cuda, "flavour",
                  setup->plan->flavour ? setup->plan->flavour : "unknown", "artifacts",
                  "download_size", (json_int_t)download);
    cx_json_set_list(result, "gpu", gpus);
    cx_json_set_text(result, "jetpack", setup->target->jetpack);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    CX_EACH (const CxArtifact *, artifact, setup->artifacts)
        if (g_hash_table_add(listed, (void *)artifact->location))
            json_array_append_new(json_object_get(result, "artifacts"),
                                  json_pack("{ssssss?sIss}", "name", artifact->name, "url",
                                            cx_location_as_url(artifact->location), "sha256",
                                            artifact->sha256, "size", (json_int_t)artifact->size,
                                            "role", cx_role_name(artifact->role)));
    if (setup->kit) {
        cx_json_set_text(result, "kit", setup->kit->dir);
        cx_json_set_text(result, "compiler", setup->kit->compiler);
        cx_json_set_text(result, "glibc", setup->kit->glibc);
        json_object_set_new(result, "changed", json_boolean(setup->change != CX_KIT_UNCHANGED));
    }
    cx_print_json(result);
}

static const char *describe_source(const CxSetup *setup)
{
    g_autoptr(CxList) places = cx_list_new();
    CX_EACH (const CxArtifact *, artifact, setup->artifacts) {
        const char *location = artifact->location;
        if (!cx_role_is_cuda(artifact->role))
            continue;
        if (cx_location_is_url(location))
            cx_list_add_new(
                places,
                cx_text_capture(location, "\\A(.*?(?:/redist(?=/)|(?=/pool/))|\\w+://[^/]*)"));
        else
            cx_list_add_new(
                places, artifact->sha256
                            ? cx_format("packages in %s", cx_typed_path(cx_path_parent(location)))
                            : cx_format("the toolkit in %s", cx_typed_path(location)));
    }
    if (places->len > 3)
        g_ptr_array_set_size(places, 3);
    return cx_format("%s%s", cx_list_join(places, ", "), setup->from_lock ? " (as locked)" : "");
}

static void print_choices(const CxSetup *setup, const CxList *gpus)
{
    const CxKit *kit = setup->kit;
    const char *cuda = kit ? kit->cuda_version : setup->plan->cuda;
    g_autoptr(CxList) with = cx_json_list(setup->plan->request, "with");
    if (setup->target->jetpack)
        cx_print("  JetPack    %s\n", setup->target->jetpack);
    cx_print("  CUDA       %s (flavour: %s) from %s\n", cuda ? cuda : "of the given files",
             setup->plan->flavour, describe_source(setup));
    cx_print("  Libraries  cudart, the driver's stub%s%s\n", with->len ? ", " : "",
             cx_list_join(with, ", "));
    cx_print("  GPU        %s\n", gpus->len ? cx_format("sm_%s", cx_list_join(gpus, ", sm_"))
                                            : "nvcc's default; choose with --gpu");
    if (!kit)
        return;
    cx_print("  Compiler   %s (%s)\n", kit->compiler, kit->compiler_program);
    if (kit->glibc && kit->sysroot)
        cx_print("  Sysroot    glibc %s\n", kit->glibc);
    else if (kit->glibc)
        cx_print("  Sysroot    none: programs may need this compiler's glibc %s. For an older "
                 "system, name\n"
                 "             the board (see 'cudaxc targets') or give --sysroot\n",
                 kit->glibc);
}

static void print_plan(const CxSetup *setup, const CxList *gpus, guint64 download)
{
    cx_print("%s\n", cx_styled(stdout, CX_BOLD, cx_format("Plan for %s", setup->target->name)));
    print_choices(setup, gpus);
    cx_print("\n");
    CX_EACH (const CxArtifact *, artifact, setup->artifacts)
        cx_print("  %-9s%10s  %s\n", cx_role_name(artifact->role),
                 artifact->size ? cx_size_text(artifact->size) : "", artifact->location);
    cx_print("\nTo download: %s\n", cx_size_text(download));
}

static void print_kit(const CxSetup *setup, const CxList *gpus, const char *preset_name)
{
    static const char *const states[] = {[CX_KIT_UNCHANGED] = "is up to date",
                                         [CX_KIT_CREATED] = "is ready",
                                         [CX_KIT_UPDATED] = "was updated"};
    const CxKit *kit = setup->kit;
    cx_print("%s: %s\n",
             cx_styled(stdout, CX_BOLD,
                       cx_format("The kit for %s %s", kit->target, states[setup->change])),
             cx_typed_path(kit->dir));
    print_choices(setup, gpus);
    g_autoptr(CxKit) found = cx_kit_find(NULL, NULL);
    const char *choice =
        found && found->dir == kit->dir ? "" : cx_format(" --kit %s", cx_typed_path(kit->dir));
    cx_print("\nBuild with one of these%s:\n",
             setup->change == CX_KIT_UPDATED ? ", in a fresh build folder" : "");
    if (preset_name)
        cx_print("  cmake --preset %s\n", preset_name);
    /* CMake reads a relative toolchain file against the source folder, which need not be this one.
     */
    const char *toolchain = cx_typed_path(cx_kit_path(kit, "toolchain.cmake"));
    cx_print("  cmake -B build --toolchain %s%s\n",
             *toolchain == '/' || cx_fs_exists("CMakeLists.txt") ||
                     g_str_has_prefix(toolchain, "'/")
                 ? ""
                 : "\"$PWD\"/",
             toolchain);
    cx_print("  cudaxc run%s -- meson setup build --cross-file %s\n", choice,
             cx_typed_path(cx_kit_path(kit, "meson.ini")));
    cx_print("  cudaxc run%s -- make\nThen see whether it will start on the target:\n  cudaxc "
             "check%s build\n",
             choice, choice);
}

static guint64 download_size(const CxCache *cache, const CxArtifacts *artifacts)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    guint64 size = 0;
    CX_EACH (const CxArtifact *, artifact, artifacts)
        if (!cx_fetch_is_cached(cache, artifact) &&
            g_hash_table_add(counted, (void *)artifact->sha256))
            size += artifact->size;
    return size;
}

static bool run(CxCall *call, GError **error)
{
    if (locked && update)
        return cx_fail_usage(error, "--locked keeps the lock and --update changes it; choose one");
    g_autoptr(CxCache) cache = cx_cache_for_command(offline, error);
    const CxSetupOptions wanted = {
        call->arguments->pdata[0], request, output, lock, locked, update, dry_run, !no_self_test,
        accept_ndk_licence};
    g_autoptr(CxSetup) setup = cache ? cx_setup(cache, &wanted, error) : NULL;
    const char *preset_name = NULL;
    if (!setup || (preset && setup->kit && !(preset_name = cx_preset_write(setup->kit, error))))
        return false;
    g_autoptr(CxList) gpus = cx_target_gpus(setup->target, setup->plan->request);
    guint64 download = dry_run ? download_size(cache, setup->artifacts) : 0;
    if (call->json)
        print_json(setup, gpus, download);
    else if (!setup->kit)
        print_plan(setup, gpus, download);
    else if (!cx_output_is_quiet())
        print_kit(setup, gpus, preset_name);
    return true;
}

const CxCommand cx_command_setup = {
    .name = "setup",
    .parameters = "TARGET",
    .summary = "Make or update a kit, and prove it with a small build",
    .example = "cudaxc setup jetson-orin@6.2 --with cublas",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
