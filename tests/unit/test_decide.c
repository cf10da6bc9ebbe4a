/* What setup decides, tried with small made-up files and no download. */
#include "base/scan.h"
#include "unit.h"

#include "assemble/search.h"
#include "setup/edit.h"
#include "source/plan.h"
#include "toolchain/decide.h"

#include <sys/stat.h>

static const char *ranked(const char *target_name, const char *cuda, int board, const char *locked)
{
    const CxCompiler all[] = {{.version = "9.4", .label = "gcc 9.4"},
                              {.version = "13.2", .label = "gcc 13.2"},
                              {.version = "11.3", .label = "gcc 11.3"},
                              {.version = "15.0", .label = "clang 15.0", .is_clang = true},
                              {.version = "8.1", .label = "gcc 8.1"}};
    g_autoptr(GArray) installed =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(CxCompiler)), all, G_N_ELEMENTS(all));
    g_autoptr(CxTarget) target = cx_target_load(target_name, NULL, NULL);
    g_autoptr(GPtrArray) order =
        cx_compiler_rank(installed, target, cx_limits_of_release(cuda), board, locked);
    g_autoptr(CxList) versions = cx_list_new();
    CX_EACH (const CxCompiler *, compiler, order)
        cx_list_add(versions, compiler->version);
    return cx_list_join(versions, " ");
}

TEST(compilers_are_ranked_by_nvcc_the_board_and_the_lock)
{
    assert_string_equal(ranked("aarch64-linux", "11.8", 0, NULL), "11.3 9.4 8.1");
    assert_string_equal(ranked("aarch64-linux", "12.6", 0, NULL), "15.0 13.2 11.3 9.4 8.1");
    assert_string_equal(ranked("aarch64-linux", "12.0", 9, NULL), "9.4 11.3 8.1");
    assert_string_equal(ranked("aarch64-linux", "12.6", 10, NULL), "11.3 13.2 15.0 9.4 8.1");
    assert_string_equal(ranked("aarch64-linux", "11.8", 9, "gcc 8.1"), "8.1 9.4 11.3");
    assert_string_equal(ranked("aarch64-linux", "11.8", 9, "gcc 13.2"), "9.4 11.3 8.1");
    assert_string_equal(ranked("aarch64-linux-androideabi", "11.8", 0, NULL), "9.4 11.3 8.1");
}

TEST(nvccs_header_sets_the_limits)
{
    CxLimits limits =
        cx_limits_of_header("11.8", "#if __GNUC__ > 11\n#if (__clang_major__ >= 15) || x\n");
    assert_true(limits.gcc == 11 && limits.clang == 14);
    g_autoptr(CxTarget) target = cx_target_load("aarch64-linux", NULL, NULL);
    GError *error = NULL;
    const CxCompiler newer = {.cxx = "g++", .version = "12.1", .label = "gcc 12.1"};
    assert_false(cx_compiler_check_limits(&newer, target, limits, &error));
    assert_says(&error, "gcc 11 at most");
}

typedef struct {
    CxScratch *dir;
    CxCache *cache;
    CxTarget *target;
    CxContents *contents;
    CxPlan *plan;
} World;

static void world_clear(World *world)
{
    cx_plan_free(world->plan);
    cx_contents_free(world->contents);
    cx_target_free(world->target);
    cx_cache_free(world->cache);
    cx_scratch_free(world->dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* A machine with nothing on its PATH, and a mirror that has nothing. */
static World world_new(const char *target)
{
    World world = {.dir = cx_scratch_new(NULL), .target = cx_target_load(target, NULL, NULL)};
    g_setenv("PATH", cx_format("%s/bin", world.dir), TRUE);
    g_setenv("CUDAXC_CACHE_DIR", cx_format("%s/cache", world.dir), TRUE);
    g_setenv("CUDAXC_MIRROR", cx_format("%s/mirror", world.dir), TRUE);
    world.cache = cx_cache_new(true, NULL);
    world.contents = cx_contents_new(world.cache, world.target);
    return world;
}

/* `options` are pairs of a name and a value. */
static CxRequest *request_of(const char *options)
{
    CxRequest *request = cx_request_new();
    g_autoptr(CxList) words = cx_list_split(options, " ");
    for (guint i = 0; i + 1 < words->len; i += 2)
        assert_true(cx_request_add(request, words->pdata[i], words->pdata[i + 1], NULL));
    return request;
}

static CxPlan *plan_of(const char *options)
{
    g_autoptr(CxRequest) request = request_of(options);
    return cx_plan_new(request);
}

/* It answers what cudaxc asks of a gcc, and compiles any header if it `works`. */
static const char *install_gcc(const World *world, const char *version, bool works)
{
    const char *script = cx_format("#!/bin/sh\ncase $* in -fsyntax-only*) exit %d ;; "
                                   "-print-file-name=*) echo %s/own/include; exit ;; esac\n"
                                   "echo 'Target: aarch64-linux-gnu'; echo 'gcc version %s'\n",
                                   !works, world->dir, version);
    const char *path = NULL;
    static const char *const names[] = {"gcc", "g++"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        path = put_file(world->dir,
                        cx_format("bin/aarch64-linux-gnu-%s-%d", names[i], cx_text_number(version)),
                        script);
        assert_int_equal(chmod(path, 0755), 0);
    }
    return path;
}

/* The installed compiler's label, or the download's name, or the message. */
static const char *decided(World *world, const char *options, const CxPlan *locked,
                           bool may_download)
{
    cx_plan_free(world->plan);
    world->plan = plan_of(options);
    world->plan->cuda = world->plan->request->cuda;
    if (world->plan->request->sysroot)
        cx_artifacts_add(world->plan->artifacts,
                         &(CxArtifact){.name = "sysroot",
                                       .location = world->plan->request->sysroot,
                                       .role = CX_ROLE_ROOT});
    const CxToolchainQuestion question = {world->contents, world->plan, locked, may_download,
                                          false};
    CxCompiler installed = {0};
    g_autoptr(GError) error = NULL;
    if (!cx_toolchain_decide(&question, &installed, &error))
        return cx_intern(error->message);
    const CxArtifact *pinned = cx_artifacts_find_role(world->plan->artifacts, CX_ROLE_COMPILER);
    return pinned ? pinned->name : installed.label;
}

TEST(a_download_is_the_last_resort_and_never_behind_the_locks_back)
{
    g_auto(World) world = world_new("jetson-orin@5.1.2");
    g_autoptr(CxPlan) locked = plan_of("cuda 11.4");
    locked->compiler = "gcc 11.3.0";
    assert_string_equal(decided(&world, "cuda 11.4", NULL, true), "cross-compiler");
    assert_non_null(strstr(decided(&world, "cuda 11.4", locked, false), "--locked forbids"));

    install_gcc(&world, "8.1.0", true);
    assert_string_equal(decided(&world, "cuda 11.4", NULL, true), "cross-compiler");
    assert_string_equal(decided(&world, "cuda 11.4", locked, false), "gcc 8.1.0");
    const char *newer = install_gcc(&world, "11.3.0", true);
    install_gcc(&world, "9.4.0", true);
    assert_string_equal(decided(&world, "cuda 11.4", NULL, true), "gcc 9.4.0");
    assert_string_equal(world.plan->compiler, "gcc 9.4.0");
    assert_string_equal(decided(&world, cx_format("cuda 11.4 cc %s", newer), NULL, true),
                        "gcc 11.3.0");
}

static const char *make_root(const World *world, const char *dir)
{
    static const char *const files[] = {"usr/include/c++/10/vector",
                                        "usr/include/c++/10/type_traits",
                                        "usr/include/c++/12/vector",
                                        "usr/include/aarch64-linux-gnu/c++/10/bits/c++config.h",
                                        "usr/lib/gcc/aarch64-linux-gnu/10/libgcc.a",
                                        "usr/lib/gcc/aarch64-linux-gnu/12/libgcc.a",
                                        "usr/lib/aarch64-linux-gnu/crt1.o"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put_file(world->dir, cx_format("%s/%s", dir, files[i]), "");
    return cx_format("%s/%s", world->dir, dir);
}

TEST(a_compiler_that_fails_on_the_roots_headers_is_passed_over)
{
    g_auto(World) world = world_new("aarch64-linux");
    const char *options = cx_format("cuda 12.6 sysroot %s", make_root(&world, "root"));
    install_gcc(&world, "13.2.0", false);
    install_gcc(&world, "11.3.0", true);
    assert_string_equal(decided(&world, options, NULL, true), "gcc 11.3.0");
    install_gcc(&world, "12.2.0", true);
    assert_string_equal(decided(&world, options, NULL, true), "gcc 12.2.0");
}

TEST(the_search_order_is_the_sysroots_around_the_compilers_own)
{
    g_auto(World) world = world_new("aarch64-linux");
    g_autoptr(CxKit) kit = cx_kit_new();
    g_autoptr(CxTree) staged = cx_tree_new();
    cx_tree_scan(staged, make_root(&world, "kit/sysroot"), "sysroot", CX_SCAN_AS_ROOT);
    put_file(world.dir, "own/include/stddef.h", "");
    put_file(world.dir, "own/include-fixed/limits.h", "");
    kit->dir = cx_path_real(cx_format("%s/kit", world.dir));
    kit->triple = world.target->triple;
    kit->toolchain.cxx = install_gcc(&world, "11.3.0", true);
    kit->toolchain.version = "11.3.0";
    assert_true(cx_search_describe(kit, world.target, staged, NULL) && kit->search.is_isolated);
    assert_string_equal(cx_list_join(kit->search.cxx_includes, " "),
                        "sysroot/usr/include/c++/10 sysroot/usr/include/aarch64-linux-gnu/c++/10");
    const char *own = cx_path_real(cx_format("%s/own", world.dir));
    assert_string_equal(cx_list_join(kit->search.includes, " "),
                        cx_format("%s/include sysroot/usr/include/aarch64-linux-gnu "
                                  "sysroot/usr/include %s/include-fixed",
                                  own, own));
    assert_string_equal(cx_list_join(kit->search.start_dirs, " "),
                        "sysroot/usr/lib/gcc/aarch64-linux-gnu/10 "
                        "sysroot/usr/lib/aarch64-linux-gnu sysroot/usr/lib");
}

static void put_manifest(const World *world, const char *label)
{
    g_autoptr(json_t) manifest = json_object();
    g_autoptr(CxList) names = cx_list_words("cuda_nvcc cuda_cudart cuda_cccl libcublas");
    CX_EACH (const char *, name, names) {
        g_autoptr(json_t) leaf =
            json_pack("{ssss}", "relative_path", cx_format("%s-%s.tar.xz", name, label), "sha256",
                      cx_format("%064u", name_at));
        json_object_set_new(manifest, name,
                            json_pack("{sOsO}", "linux-aarch64", leaf, "linux-x86_64", leaf));
    }
    g_autofree char *text = cx_json_dump(manifest);
    put_file(world->dir, cx_format("redist/redistrib_%s.json", label), text);
}

/* The files of the target's side of CUDA. */
static const char *sourced(World *world, const char *options, const CxPlan *locked)
{
    CxPlan *plan = plan_of(cx_format("from %s/redist %s", world->dir, options));
    g_autoptr(GError) error = NULL;
    g_autoptr(CxList) files = cx_list_new();
    if (!cx_plan_cuda(world->contents, locked, plan, &error))
        cx_list_add(files, error->message);
    CX_EACH (const CxArtifact *, artifact, plan->artifacts)
        if (artifact->role == CX_ROLE_TARGET && !strstr(artifact->name, "nvcc") &&
            !strstr(artifact->name, "cccl"))
            cx_list_add(files, cx_path_name(artifact->location));
    cx_plan_free(world->plan);
    world->plan = plan;
    return cx_list_join(files, " ");
}

TEST(the_source_follows_the_request_and_keeps_the_locks_release)
{
    g_auto(World) world = world_new("aarch64-linux");
    put_manifest(&world, "12.6.1");
    put_manifest(&world, "12.2.2");
    assert_string_equal(sourced(&world, "cuda 12.2", NULL), "cuda_cudart-12.2.2.tar.xz");
    assert_string_equal(sourced(&world, "", NULL), "cuda_cudart-12.6.1.tar.xz");
    assert_string_equal(world.plan->flavour, "tegra");

    g_autoptr(CxPlan) locked = g_steal_pointer(&world.plan);
    put_manifest(&world, "12.6.3");
    assert_string_equal(sourced(&world, "gpu 87", locked), "cuda_cudart-12.6.1.tar.xz");
    assert_string_equal(sourced(&world, "with cublas", locked),
                        "cuda_cudart-12.6.1.tar.xz libcublas-12.6.1.tar.xz");
    assert_string_equal(sourced(&world, "cuda 12.6", locked), "cuda_cudart-12.6.3.tar.xz");
    assert_string_equal(sourced(&world, "", NULL), "cuda_cudart-12.6.3.tar.xz");
    assert_non_null(strstr(sourced(&world, "with cufft", NULL), "ships no cufft"));
}

TEST(add_and_remove_start_from_what_is_in_force)
{
    g_autoptr(CxTarget) orin = cx_target_load("jetson-orin", NULL, NULL);
    g_autoptr(CxRequest) request = request_of("packages a=1.0,b with cublas");
    g_autoptr(CxRequest) more = request_of("gpu 110 packages a=2.0,/x/b_3_arm64.deb with cublas");
    g_autoptr(CxRequest) less = request_of("packages b gpu 87");
    assert_true(cx_edit_add(request, more, orin, NULL));
    assert_string_equal(cx_list_join(request->gpu, " "), "87 110");
    assert_string_equal(cx_list_join(request->with, " "), "cublas");
    assert_true(cx_edit_remove(request, less, orin, NULL));
    assert_string_equal(cx_list_join(request->packages, " "), "a=2.0");
    assert_string_equal(cx_list_join(request->gpu, " "), "110");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compilers_are_ranked_by_nvcc_the_board_and_the_lock),
        cmocka_unit_test(nvccs_header_sets_the_limits),
        cmocka_unit_test(a_download_is_the_last_resort_and_never_behind_the_locks_back),
        cmocka_unit_test(a_compiler_that_fails_on_the_roots_headers_is_passed_over),
        cmocka_unit_test(the_search_order_is_the_sysroots_around_the_compilers_own),
        cmocka_unit_test(the_source_follows_the_request_and_keeps_the_locks_release),
        cmocka_unit_test(add_and_remove_start_from_what_is_in_force),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
