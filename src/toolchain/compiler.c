#include "toolchain/compiler.h"

#include "base/fs.h"
#include "base/process.h"
#include "toolchain/ndk.h"

#include <string.h>

/* The program with its last `gcc`, `g++`, `clang` or the like replaced; NULL if there is none. */
static const char *sibling(const char *program, const char *gcc_name, const char *clang_name)
{
    const char *name = cx_path_name(program);
    const char *tail =
        cx_text_capture(name, "((?:clang\\+\\+|clang|g\\+\\+|gcc|c\\+\\+|cc)(?:-[0-9.]+)?)\\z");
    if (!tail)
        return NULL;
    const char *version = strchr(tail, '-');
    const char *path =
        cx_format("%.*s%s%s", (int)(strlen(program) - strlen(tail)), program,
                  g_str_has_prefix(tail, "clang") ? clang_name : gcc_name, version ? version : "");
    return cx_fs_is_file(path) ? path : NULL;
}

static bool builds_for(const char *machine, const CxTarget *target)
{
    const char *cpu = cx_format("%.*s", (int)strcspn(machine, "-") + 1, machine);
    return (g_str_has_prefix(target->triple, cpu) ||
            g_str_equal(cpu, cx_format("%s-", target->cpu))) &&
           strstr(machine, "linux") && !strstr(machine, "musl") && !strstr(machine, "android");
}

bool cx_compiler_identify(CxCompiler *compiler, const char *program, const CxTarget *target,
                          GError **error)
{
    /* Buildroot's wrappers add options for the linker, so that a bare -v would try to link. */
    g_autoptr(CxList) command =
        cx_process_command(program, "-v", "-###", "-E", "-xc++", "/dev/null", NULL);
    g_autofree char *output = cx_process_run(NULL, command, error);
    if (!output)
        return false;
    const char *version = cx_text_capture(output, "\\b(?:gcc|clang) version (\\d+(?:\\.\\d+)*)");
    const char *machine = cx_text_capture(output, "^Target: (\\S+)");
    if (!version || !machine)
        return cx_fail(error, "%s is neither gcc nor clang", program);
    bool is_clang = strstr(output, "clang version");
    if (!is_clang && !builds_for(machine, target))
        return cx_fail(
            error,
            "%s builds for %s, not for %s; name a cross compiler such as %s-g++, or leave out --cc",
            program, machine, target->name, target->triple);
    *compiler = (CxCompiler){sibling(program, "gcc", "clang"),
                             sibling(program, "g++", "clang++"),
                             version,
                             cx_format("%s %s", is_clang ? "clang" : "gcc", version),
                             cx_text_capture(output, "^ \"?(/[^\"\n]*/cc1plus)\"? "),
                             is_clang};
    return (compiler->cc && compiler->cxx) ||
           cx_fail(error,
                   "%s has no %s compiler of the same name beside it, and nvcc needs both; install "
                   "that too",
                   program, compiler->cc ? "C++" : "C");
}

static CxList *find_installed(const CxTarget *target)
{
    CxList *programs = cx_list_new();
    g_autoptr(CxList) seen = cx_list_new();
    g_autoptr(CxList) dirs = cx_process_search_path();
    const char *prefix = cx_format("%.*s", (int)strcspn(target->triple, "-") + 1, target->triple);
    CX_EACH (const char *, dir, dirs) {
        g_autoptr(CxList) names = cx_fs_list(dir);
        CX_EACH (const char *, name, names) {
            bool is_named = g_str_has_prefix(name, prefix) ||
                            (g_str_has_prefix(name, "g++") && cx_target_is_native(target));
            if (!is_named || !strstr(name, "g++") ||
                !cx_text_capture(name, "((?:\\A|-)g\\+\\+)(-[0-9.]+)?\\z"))
                continue;
            const char *path = cx_format("%s/%s", dir, name);
            const char *real = cx_path_real(path);
            /* ccache's links would find the kit's shim on PATH, which would run them again. */
            if (!cx_list_has(seen, real) && !cx_text_capture(real, "/(s?ccache|distcc|icecc)\\z"))
                cx_list_add(programs, path);
            cx_list_add(seen, real);
        }
    }
    return programs;
}

GArray *cx_compiler_candidates(const CxTarget *target, const CxRequest *request, GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(CxCompiler));
    const char *option = target->android ? "ndk" : "cc";
    const char *given = !request ? NULL : target->android ? request->ndk : request->cc;
    CxCompiler compiler;
    if (given) {
        const char *program = target->android ? cx_ndk_compiler(given, error)
                              : *given == '/' ? given
                                              : cx_process_find(given);
        if (!target->android && !(program && cx_fs_is_file(program)))
            cx_error_set(error, CX_ERROR_FAILED,
                         "there is no program %s; install it, or give its path", given);
        else if (program && cx_compiler_identify(&compiler, program, target, error))
            g_array_append_val(candidates, compiler);
        if (!candidates->len)
            g_prefix_error(error, "--%s: ", option);
        return candidates->len ? g_steal_pointer(&candidates) : NULL;
    }
    g_autoptr(CxList) programs =
        target->android ? cx_ndk_installed_compilers() : find_installed(target);
    CX_EACH (const char *, program, programs)
        if (cx_compiler_identify(&compiler, program, target, NULL))
            g_array_append_val(candidates, compiler);
    return g_steal_pointer(&candidates);
}

const char *cx_compiler_tool(const CxCompiler *compiler, const CxTarget *target, const char *name)
{
    const char *versioned = sibling(compiler->cxx, name, cx_format("llvm-%s", name));
    const char *prefix = cx_text_capture(compiler->cxx, "\\A(.*)g\\+\\+[-0-9.]*\\z");
    if (versioned && (target->android || !compiler->is_clang))
        return versioned;
    if (prefix && !compiler->is_clang && cx_fs_is_file(cx_format("%s%s", prefix, name)))
        return cx_format("%s%s", prefix, name);
    if (g_str_has_prefix(name, "gcc-"))
        return NULL;
    const char *installed = cx_process_find(cx_format("%s-%s", target->triple, name));
    if (!installed && cx_target_is_native(target))
        installed = cx_process_find(name);
    return installed ? installed : versioned;
}

const char *cx_emulator_find(const CxTarget *target)
{
    const char *qemu = cx_target_get(target, "qemu");
    const char *path = qemu ? cx_process_find(qemu) : NULL;
    return path || !qemu ? path : cx_process_find(cx_format("%s-static", qemu));
}
