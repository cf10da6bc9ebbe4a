#include "assemble/tools.h"

#include "base/data.h"
#include "base/fs.h"
#include "model/target.h"

static void describe_python(CxKitTools *tools, const CxKit *kit, const CxTree *staged)
{
    const CxEntry *program = cx_tree_file(staged, "sysroot/usr/bin/python3");
    tools->python = program ? cx_text_capture(program->path, "/python(3\\.\\d+)m?\\z") : NULL;
    if (!tools->python)
        return;
    int minor = cx_text_number(cx_text_after(tools->python, "3."));
    const char *flags = minor < 8 ? "m" : "";
    const char *include = cx_format("sysroot/usr/include/python%s%s", tools->python, flags);
    tools->python_abi = cx_format("cpython-3%d%s-%s", minor, flags, kit->triple);
    if (cx_tree_file(staged, cx_format("%s/Python.h", include)))
        tools->python_include = include;
}

void cx_tools_describe(CxKitTools *tools, const CxKit *kit, const CxTree *staged)
{
    const CxTarget *host = cx_target_host(NULL);
    const CxIniSection *names = cx_ini_section(cx_data_ini("toolchains/tools.ini"), kit->triple);
    tools->build_cpu = host ? host->cpu : NULL;
    tools->build_triple = host ? host->triple : NULL;
    tools->rust = cx_ini_get(names, "rust");
    tools->go_arch = cx_ini_get(names, "go");
    tools->conan_arch = cx_ini_get(names, "conan");
    describe_python(tools, kit, staged);
    CX_EACH (const char *, dir, kit->search.includes)
        if (!cx_text_capture(dir, "/(gcc[^/]*/[^/]+|clang)/[0-9][^/]*/include(-fixed)?\\z"))
            cx_list_add(tools->clang_includes, dir);
}
