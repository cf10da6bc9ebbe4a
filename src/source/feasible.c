#include "source/feasible.h"

#include "base/data.h"
#include "model/release.h"

#include <string.h>

static bool is_newer(const char *cuda, const char *than)
{
    return than && cx_version_compare(cx_version_fields(cuda, 2), cx_version_fields(than, 2)) > 0;
}

/* A driver runs the later runtimes of its own major release, and cuda-compat takes it further. */
static bool driver_runs(const CxTarget *target, const char *cuda)
{
    const char *driver = cx_target_get(target, "driver");
    const char *compat = cx_target_get(target, "compat");
    if (!driver || cx_text_number(cuda) <= cx_text_number(driver))
        return true;
    /* How far a server's driver can be taken is known only if its target file says so. */
    return compat ? !is_newer(cuda, compat) : !target->jetpack;
}

/* A JetPack runs one build of CUDA, while a plain target takes the one that the release has. */
static const char *flavour_of(const CxTarget *target, const char *cuda)
{
    return cx_target_build(target, target->jetpack ? cx_target_get(target, "driver") : cuda,
                           "flavour");
}

static bool board_runs(const CxTarget *target, const char *cuda)
{
    return driver_runs(target, cuda) &&
           cx_text_equal(flavour_of(target, cuda), cx_target_build(target, cuda, "flavour"));
}

static CxList *own_gpus(const CxTarget *target)
{
    CxList *gpus = cx_list_new();
    g_autoptr(CxList) words = cx_list_words(cx_target_get(target, "gpu"));
    CX_EACH (const char *, word, words)
        cx_list_add(gpus, cx_gpu_parse(word, NULL));
    return gpus;
}

/* The first of the GPUs that the release's nvcc is known to lack, or NULL. */
static const char *find_lacking(const CxList *gpus, const char *cuda)
{
    CX_EACH (const char *, gpu, gpus)
        if (cx_release_lacks_gpu(cuda, cx_text_number(gpu)))
            return cx_intern(gpu);
    return NULL;
}

/* Such as "11.8 to 12.2"; NULL if no known release serves. */
static const char *find_releases(const CxTarget *target, const CxList *gpus)
{
    const char *first = NULL, *last = NULL;
    CX_EACH (const CxIniSection *, release, cx_data_ini("targets/releases.ini")) {
        const char *cuda = release->name;
        bool is_own = cx_target_get(target, "cuda") &&
                      g_str_equal(cx_version_fields(cx_target_get(target, "cuda"), 2), cuda);
        bool is_offered = cx_ini_get(release, "labels") &&
                          !(cx_ini_get(release, "no-tegra") &&
                            cx_text_equal(cx_target_build(target, cuda, "flavour"), "tegra"));
        if ((is_own || is_offered) && cx_ini_get(release, "gpus") && board_runs(target, cuda) &&
            !find_lacking(gpus, cuda)) {
            first = first ? first : cuda;
            last = cuda;
        }
    }
    return cx_text_equal(first, last) ? first : cx_format("%s to %s", first, last);
}

/* The board under those of its JetPacks that run the release; if some come with it, only those. */
static const char *find_jetpacks(const CxTarget *target, const char *cuda)
{
    g_autoptr(CxList) versions = cx_list_words(cx_target_get(target, "jetpacks"));
    g_autoptr(CxList) shipping = cx_list_new();
    g_autoptr(CxList) running = cx_list_new();
    g_autoptr(CxList) names = cx_target_names();
    CX_EACH (const char *, name, names) {
        g_autoptr(CxTarget) board = cx_target_load(name, NULL, NULL);
        if (!board || board->definition ||
            !cx_text_equal(cx_target_get(board, "soc"), cx_target_get(target, "soc")))
            continue;
        CX_EACH (const char *, version, versions) {
            g_autoptr(CxTarget) other = cx_target_load(name, version, NULL);
            g_autoptr(CxList) gpus = own_gpus(board);
            if (other && board_runs(other, cuda) && !find_lacking(gpus, cuda))
                cx_list_addf(
                    cx_text_equal(cx_target_get(other, "driver"), cx_version_fields(cuda, 2))
                        ? shipping
                        : running,
                    "%s@%s", name, version);
        }
    }
    return cx_list_join(shipping->len ? shipping : running, ", ");
}

static bool check_release(const CxTarget *target, const char *cuda, GError **error)
{
    if (board_runs(target, cuda))
        return true;
    const char *compat = cx_target_get(target, "compat");
    const char *reason =
        !driver_runs(target, cuda)
            ? cx_format("its driver is of CUDA %s, and %s", cx_target_get(target, "driver"),
                        compat ? cx_format("cuda-compat takes it to %s at most", compat)
                               : "no cuda-compat takes it that far")
            : cx_format("it runs the %s build, and that release has the %s build for Jetson",
                        flavour_of(target, cuda), cx_target_build(target, cuda, "flavour"));
    g_autoptr(CxList) gpus = own_gpus(target);
    const char *releases = find_releases(target, gpus);
    const char *jetpacks = find_jetpacks(target, cuda);
    return cx_fail(error, "%s%s cannot run CUDA %s: %s; use CUDA %s%s", target->name,
                   target->jetpack && !strchr(target->name, '@')
                       ? cx_format(" (JetPack %s)", target->jetpack)
                       : "",
                   cuda, reason, releases ? releases : cx_target_get(target, "driver"),
                   *jetpacks ? cx_format(", or name a JetPack that runs it: %s", jetpacks) : "");
}

/* Where Jetson and the servers share one build, the name of a folder tells nothing. */
static bool check_flavour(const CxTarget *target, const char *cuda, const char *flavour,
                          GError **error)
{
    const char *wanted = flavour_of(target, cuda);
    if (cx_text_equal(wanted, "tegra") && cx_text_equal(flavour, "sbsa"))
        return cx_fail(error,
                       "these files are the server build of CUDA %s, which Jetson cannot run; "
                       "give the Tegra build (linux-aarch64), or for an Arm server use the target "
                       "sbsa-linux",
                       cuda);
    g_autoptr(CxTarget) jetson = cx_target_load("aarch64-linux", NULL, NULL);
    if (jetson && cx_text_equal(wanted, "sbsa") && cx_text_equal(flavour, "tegra") &&
        cx_text_equal(flavour_of(jetson, cuda), "tegra"))
        return cx_fail(error,
                       "these files are the Tegra build of CUDA %s, which %s cannot run; give the "
                       "server build (linux-sbsa), or name a Jetson board",
                       cuda, target->name);
    return true;
}

static bool check_gpus(const CxTarget *target, const CxList *gpus, const char *cuda, GError **error)
{
    const char *lacking = find_lacking(gpus, cuda);
    if (!lacking)
        return true;
    const char *known = cx_release_get(cuda, "gpus");
    const char *releases = find_releases(target, gpus);
    return cx_fail(error, "nvcc %s cannot build for the GPU architecture %s%s; %s",
                   cx_version_fields(cuda, 2), lacking,
                   known ? cx_format(", only for %s", known) : "",
                   releases ? cx_format("use CUDA %s, or change --gpu", releases) : "change --gpu");
}

/* Machine code runs on later GPUs of its own major version, unless it is of a kind such as 90a.
 * For Jetson, NVIDIA does not promise that. */
static bool has_code_for(const CxTarget *target, const CxList *asked, int gpu)
{
    CX_EACH (const char *, name, asked) {
        int number = cx_text_number(name);
        if (number == gpu ||
            (!target->jetpack && number < gpu && number / 10 == gpu / 10 && !strchr(name, 'a')))
            return true;
    }
    return false;
}

static void add_warnings(const CxTarget *target, const CxList *asked, const CxList *own,
                         const char *cuda, CxList *warnings)
{
    CX_EACH (const char *, gpu, own)
        if (asked->len && !has_code_for(target, asked, cx_text_number(gpu)))
            cx_list_addf(warnings,
                         "--gpu %s makes no machine code for %s, whose GPU is %s; add that, or "
                         "leave out --gpu",
                         cx_list_join(asked, ","), target->name, gpu);
    const char *driver = cx_target_get(target, "driver");
    if (cuda && is_newer(cuda, driver))
        cx_list_addf(warnings, "CUDA %s is newer than the board's driver, which is of CUDA %s; %s",
                     cx_version_fields(cuda, 2), driver,
                     cx_text_number(cuda) > cx_text_number(driver)
                         ? "programs need cuda-compat on the board"
                         : "PTX and the newer functions need cuda-compat on the board");
}

bool cx_feasible_check(const CxTarget *target, const CxList *asked_gpus, const char *cuda,
                       const char *flavour, CxList *warnings, GError **error)
{
    g_autoptr(CxList) own = own_gpus(target);
    if (cuda && !(check_release(target, cuda, error) &&
                  (!flavour || check_flavour(target, cuda, flavour, error)) &&
                  check_gpus(target, asked_gpus->len ? asked_gpus : own, cuda, error)))
        return false;
    if (warnings)
        add_warnings(target, asked_gpus, own, cuda, warnings);
    return true;
}
