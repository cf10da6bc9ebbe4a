#include "unit.h"

#include "audit/gpu.h"
#include "base/stage.h"
#include "source/layout.h"

#include <sys/stat.h>

static const char *laid_out(const char *paths, CxRole role, const char **flavour)
{
    g_autoptr(CxTarget) target = cx_target_load("aarch64-linux", NULL, NULL);
    g_autoptr(CxTree) tree = cx_tree_new();
    g_autoptr(CxTree) cuda = cx_tree_new();
    g_autoptr(CxList) list = cx_list_words(paths);
    CX_EACH (const char *, path, list)
        cx_tree_put(tree, path, &(CxEntry){.source = (char *)"/dev/null"});
    *flavour = cx_layout_add(
        cuda, tree, &(CxArtifact){.name = "p", .location = "/p", .sha256 = "0", .role = role},
        target);
    g_autoptr(CxList) names = cx_list_new();
    CX_EACH (const CxEntry *, entry, cuda->entries)
        cx_list_add(names, entry->path);
    return cx_list_join(names, " ");
}

TEST(every_packaging_gives_the_same_names)
{
    static const char *const packages[] = {
        "x-archive/include/cuda.h x-archive/lib/libcudart.so x-archive/LICENSE "
        "x-archive/pkg-config/a.pc",
        "nvidia/cuda_runtime/include/cuda.h nvidia/cuda_runtime/lib/libcudart.so "
        "x.dist-info/License.txt",
        "usr/include/cuda.h usr/include/zlib.h usr/lib/aarch64-linux-gnu/libcudart.so "
        "usr/lib/aarch64-linux-gnu/libcuda.so "
        "usr/lib/x86_64-linux-gnu/libcublas.so usr/share/doc/p/copyright",
        "usr/local/cuda-12.6/targets/sbsa-linux/include/cuda.h "
        "usr/local/cuda-12.6/targets/sbsa-linux/lib64/libcudart.so "
        "usr/local/cuda-12.6/targets/x86_64-linux/lib/libcublas.so usr/share/doc/p/copyright",
    };
    const char *flavour = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
        assert_string_equal(laid_out(packages[i], CX_ROLE_TARGET, &flavour),
                            "include/cuda.h lib/libcudart.so licenses/p.txt");
    assert_string_equal(flavour, "sbsa");
    assert_string_equal(
        laid_out("x/bin/nvcc x/bin/gcc x/lib/libcudart.so x/include/crt/a.h x/include/cuda.h",
                 CX_ROLE_NVCC, &flavour),
        "spare-include/crt/a.h bin/nvcc");
}

static ino_t publish(const char *place, const char *changing, bool finishes)
{
    g_autoptr(CxStage) stage = cx_stage_open(place, NULL);
    cx_stage_write_text(stage, "d/same", "same");
    cx_stage_write_text(stage, "changing", changing);
    assert_true(!finishes || cx_stage_publish(stage, NULL));
    struct stat status;
    assert_int_equal(stat(cx_format("%s/d/same", place), &status), 0);
    return status.st_ino;
}

TEST(a_stage_is_published_whole_or_not_at_all)
{
    g_autoptr(CxScratch) dir = cx_scratch_new(NULL);
    const char *place = cx_format("%s/kit", dir);
    ino_t first = publish(place, "one", true);
    assert_int_equal(publish(place, "two", true), first);
    publish(place, "abandoned", false);
    assert_true(cx_stage_verify(place, true, NULL));
    g_autoptr(CxTree) tree = cx_stage_listed(place, NULL);
    g_autofree char *text = cx_tree_read(tree, "changing");
    g_autoptr(CxList) names = cx_fs_list(dir);
    assert_string_equal(text, "two");
    assert_string_equal(cx_list_join(names, " "), "kit");
    put_file(place, "changing", "owt");
    assert_false(cx_stage_verify(place, false, NULL));
}

TEST(files_of_the_user_survive_a_kill_right_after_the_exchange)
{
    g_autoptr(CxScratch) dir = cx_scratch_new(NULL);
    const char *place = cx_format("%s/kit", dir);
    const char *other = cx_format("%s/other", dir);
    publish(place, "two", true);
    publish(other, "one", true);
    put_file(other, "notes", "mine");
    assert_int_equal(rename(other, cx_format("%s/.kit.staging", dir)), 0);
    publish(place, "three", true);
    g_autoptr(CxList) names = cx_fs_list(place);
    assert_string_equal(cx_list_join(names, " "), CX_STAGE_LISTING " changing d notes");
}

static CxFit fit(const CxGpuImage *images, guint count, int gpu)
{
    g_autoptr(GArray) array =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(CxGpuImage)), images, count);
    CxElf elf = {.images = array};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, &elf);
    return cx_gpu_judge(&(CxChecked){.parts = parts}, gpu).fit;
}

TEST(gpu_compatibility)
{
    const CxGpuImage family = {.arch = 100, .suffix = 'f', .has_code = true};
    const CxGpuImage exact_ptx = {.is_ptx = true, .arch = 90, .suffix = 'a', .has_code = true};
    const CxGpuImage two_files[] = {{.unit = 0, .arch = 87, .has_code = true},
                                    {.unit = 1, .arch = 72, .has_code = true}};
    assert_true(fit(&family, 1, 103) == CX_FIT_EXACT && fit(&family, 1, 120) == CX_FIT_NONE);
    assert_true(fit(&exact_ptx, 1, 90) == CX_FIT_PTX && fit(&exact_ptx, 1, 100) == CX_FIT_NONE);
    assert_true(fit(two_files, 1, 89) == CX_FIT_OLDER && fit(two_files, 2, 87) == CX_FIT_NONE);
    assert_true(fit(&(CxGpuImage){.arch = 52}, 1, 87) == CX_FIT_NO_CODE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packaging_gives_the_same_names),
        cmocka_unit_test(a_stage_is_published_whole_or_not_at_all),
        cmocka_unit_test(files_of_the_user_survive_a_kill_right_after_the_exchange),
        cmocka_unit_test(gpu_compatibility),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
