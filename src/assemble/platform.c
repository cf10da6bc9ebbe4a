/* Debian's cross gcc uses its own headers, libc and libstdc++ even with --sysroot, and ends its
 * search in the build machine's /usr/include. So the shims spell every folder out. */
#include "assemble/assembly.h"

#include "base/data.h"
#include "base/fs.h"
#include "base/process.h"
#include "io/elf.h"
#include "toolchain/ndk.h"

#include <string.h>

static char *ask(const CxAssembly *assembly, const char *question, GError **error)
{
    g_autoptr(CxList) command = cx_process_command(assembly->compiler.cxx, NULL);
    g_autoptr(CxList) words = cx_list_words(question);
    cx_list_extend(command, assembly->flags);
    cx_list_extend(command, words);
    char *answer = cx_process_run(NULL, command, error);
    return answer ? g_strchomp(answer) : NULL;
}

/* The folder of one of the compiler's own libraries; NULL if it has none of that name. */
static const char *dir_of(const CxAssembly *assembly, const char *file)
{
    g_autofree char *path = ask(assembly, cx_format("-print-file-name=%s", file), NULL);
    return path && *path == '/' ? cx_path_real(cx_path_parent(path)) : NULL;
}

static void add_dir(CxList *dirs, const char *dir)
{
    if (dir && cx_fs_is_dir(dir))
        cx_list_add_new(dirs, cx_path_real(dir));
}

static const char *glibc_version(const char *dir)
{
    /* From its banner: not every release adds a symbol version. */
    g_autoptr(GPtrArray) parts =
        dir ? cx_elf_read(cx_format("%s/libc.so.6", dir), "release version ", NULL) : NULL;
    const char *banner = parts && parts->len ? ((CxElf *)parts->pdata[0])->quoted : NULL;
    return banner ? cx_text_capture(banner, "(\\d+\\.\\d+)") : NULL;
}

static bool read_own_includes(CxAssembly *assembly, GError **error)
{
    g_autofree char *output = ask(assembly, "-E -v -xc++ /dev/null", error);
    if (!output)
        return false;
    g_autoptr(CxList) dirs = cx_list_split(
        cx_text_capture(output,
                        "(?s)^#include <\\.\\.\\.> search starts here:$(.*?)^End of search list"),
        "\n");
    CX_EACH (const char *, dir, dirs) {
        const char *real = cx_path_real(dir);
        if (strstr(real, "/c++/"))
            add_dir(assembly->cxx_includes, real);
        else if (!assembly->is_isolated ||
                 !cx_text_capture(real, "\\A(/usr(/local)?/include)(/|\\z)"))
            add_dir(assembly->includes, real);
    }
    return assembly->cxx_includes->len ||
           cx_fail(error, "%s has no C++ headers for %s; install %s, or give a sysroot",
                   assembly->compiler.cxx, assembly->target->triple,
                   cx_target_get(assembly->target, "compiler-package"));
}

static bool describe_compilers_own(CxAssembly *assembly, GError **error)
{
    if (!read_own_includes(assembly, error))
        return false;
    const char *libc_dir = dir_of(assembly, "libc.so.6");
    assembly->kit->glibc = glibc_version(libc_dir);
    if (!assembly->is_isolated)
        return true;
    for (const char *root = libc_dir; root && !assembly->libc_root && root[1];
         root = cx_path_parent(root))
        if (cx_fs_exists(cx_format("%s%s", root, assembly->kit->loader)))
            assembly->libc_root = root;
    add_dir(assembly->run_dirs, libc_dir);
    add_dir(assembly->run_dirs, dir_of(assembly, "libstdc++.so.6"));
    return true;
}

/* Of the versions in a folder that have a file: the board's own gcc's, else the newest that is not
 * newer than the compiler, else the oldest. */
static const char *choose_version(const CxAssembly *assembly, const char *dir, const char *file)
{
    g_autoptr(CxList) versions = cx_fs_list(dir);
    cx_list_sort_versions(versions);
    int own = cx_text_number(cx_target_get(assembly->target, "gcc"));
    int limit = assembly->compiler.is_clang ? G_MAXINT : cx_text_number(assembly->compiler.version);
    const char *chosen = NULL;
    CX_EACH (const char *, version, versions)
        if (cx_fs_exists(cx_format("%s/%s/%s", dir, version, file)) &&
            (!chosen || (cx_text_number(version) <= limit && cx_text_number(chosen) != own)))
            chosen = cx_intern(version);
    return chosen;
}

/* The name of the sysroot's gcc, which is not the multiarch name outside Debian and Ubuntu. */
static const char *find_gcc_name(const char *gcc_dir, const char *triple)
{
    g_autoptr(CxList) names = cx_fs_list(gcc_dir);
    return names->len && !cx_list_has(names, triple) ? cx_intern(names->pdata[0]) : triple;
}

static void add_loader_dirs(const CxAssembly *assembly, const char *root, CxList *dirs)
{
    const CxIniSection *rules = cx_ini_section(cx_data_ini("targets/sysroot.ini"), "files");
    g_autoptr(CxList) known =
        cx_list_words(cx_target_expand(assembly->target, cx_ini_get(rules, "library-dirs")));
    g_autoptr(CxList) files = cx_fs_list(cx_format("%s/etc/ld.so.conf.d", root));
    CX_EACH (const char *, file, files) {
        g_autofree char *text =
            cx_tree_read(assembly->stage->tree, cx_format("sysroot/etc/ld.so.conf.d/%s", file));
        g_autoptr(CxList) lines = cx_list_split(text, "\n");
        CX_EACH (const char *, line, lines)
            if (cx_text_capture(line, "\\A((/\\w[-+.\\w]*)+)/?\\z"))
                cx_list_add(known, line + 1);
    }
    CX_EACH (const char *, dir, known)
        add_dir(dirs, cx_format("%s/%s", root, dir));
    g_autoptr(CxList) prefixes = cx_list_words(cx_ini_get(rules, "prefixes"));
    CX_EACH (const char *, prefix, prefixes)
        if (cx_fs_is_dir(cx_format("%s/%s", root, prefix))) {
            cx_list_add(assembly->prefixes, prefix);
            add_dir(dirs, cx_format("%s/%s/lib/%s", root, prefix, assembly->target->triple));
        }
}

static bool describe_sysroot(CxAssembly *assembly, GError **error)
{
    const char *root = cx_stage_path(assembly->stage, "sysroot");
    const char *triple = assembly->target->triple;
    const char *gcc_name = find_gcc_name(cx_format("%s/usr/lib/gcc", root), triple);
    const char *gcc_dir = cx_format("%s/usr/lib/gcc/%s", root, gcc_name);
    const char *version = choose_version(assembly, cx_format("%s/usr/include/c++", root), "vector");
    const char *gcc_version = version && cx_fs_exists(cx_format("%s/%s/libgcc.a", gcc_dir, version))
                                  ? version
                                  : choose_version(assembly, gcc_dir, "libgcc.a");
    if (!version || !gcc_version)
        return cx_fail(error, "the sysroot has no C++ library for %s; install g++ on the board",
                       triple);
    if (!assembly->compiler.is_clang &&
        cx_text_number(version) > cx_text_number(assembly->compiler.version))
        g_warning(
            "the sysroot's C++ headers are those of gcc %s, and %s may not compile them; a newer "
            "compiler is safer",
            version, assembly->compiler.label);
    assembly->sysroot = assembly->libc_root = root;
    assembly->kit->sysroot = "sysroot";
    add_dir(assembly->cxx_includes, cx_format("%s/usr/include/c++/%s", root, version));
    add_dir(assembly->cxx_includes, cx_format("%s/usr/include/%s/c++/%s", root, triple, version));
    add_dir(assembly->cxx_includes, cx_format("%s/usr/include/c++/%s/%s", root, version, gcc_name));
    add_dir(assembly->cxx_includes, cx_format("%s/usr/include/c++/%s/backward", root, version));

    /* The compiler's own headers, such as stddef.h and arm_neon.h, belong to it alone. */
    const char *own = dir_of(assembly, "include");
    add_dir(assembly->includes, own ? cx_format("%s/include", own) : NULL);
    add_dir(assembly->includes, cx_format("%s/usr/local/include", root));
    add_dir(assembly->includes, own ? cx_format("%s/include-fixed", own) : NULL);
    add_dir(assembly->includes, cx_format("%s/usr/include/%s", root, triple));
    add_dir(assembly->includes, cx_format("%s/usr/include", root));

    add_dir(assembly->start_dirs, cx_format("%s/%s", gcc_dir, gcc_version));
    const char *dirs[] = {cx_format("usr/lib/%s", triple), "usr/lib64", "usr/lib", "usr/local/lib"};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
        add_dir(assembly->start_dirs, cx_format("%s/%s", root, dirs[i]));
        add_dir(assembly->run_dirs, cx_format("%s/%s", root, dirs[i]));
    }
    add_loader_dirs(assembly, root, assembly->run_dirs);
    CX_EACH (const char *, dir, assembly->run_dirs) {
        cx_list_add(assembly->kit->library_dirs, cx_assembly_relative(assembly, dir));
        if (!assembly->kit->glibc)
            assembly->kit->glibc = glibc_version(dir);
    }
    return true;
}

/* The NDK's clang finds everything in its sysroot by the target's name. */
static bool describe_android(CxAssembly *assembly, GError **error)
{
    const CxTarget *target = assembly->target;
    assembly->api =
        cx_ndk_api(assembly->compiler.cxx, target, cx_json_text(assembly->request, "api"), error);
    if (!assembly->api)
        return false;
    assembly->sysroot = cx_ndk_sysroot(assembly->compiler.cxx);
    assembly->kit->sysroot = cx_assembly_relative(assembly, assembly->sysroot);
    cx_list_addf(assembly->flags, "--target=%s%s", cx_target_get(target, "clang-target"),
                 assembly->api);
    cx_list_add(assembly->flags, "-fPIC");
    cx_list_add(assembly->flags, "-DANDROID");
    if (target->bits == 64) /* The page size is not known until the program runs. */
        cx_list_add(assembly->flags, "-D__BIONIC_NO_PAGE_SIZE_MACRO");
    add_dir(assembly->cxx_includes, cx_format("%s/usr/include/c++/v1", assembly->sysroot));
    const char *libraries = cx_format("%s/usr/lib/%s", assembly->kit->sysroot, target->triple);
    cx_list_addf(assembly->kit->library_dirs, "%s/%s", libraries, assembly->api);
    cx_list_add(assembly->kit->runtime_dirs, libraries); /* libc++_shared.so */
    return true;
}

bool cx_platform_describe(CxAssembly *assembly, GError **error)
{
    bool has_sysroot = cx_fs_is_dir(cx_stage_path(assembly->stage, "sysroot"));
    assembly->is_isolated = has_sysroot || !cx_target_is_native(assembly->target);
    if (assembly->target->android)
        return describe_android(assembly, error);
    if (assembly->compiler.is_clang)
        cx_list_addf(assembly->flags, "--target=%s", assembly->target->triple);
    return has_sysroot ? describe_sysroot(assembly, error)
                       : describe_compilers_own(assembly, error);
}
