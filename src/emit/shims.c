/* The kit's bin/. All flags live here, where no project can overwrite them. See shim/config.h. */
#include "assemble/assembly.h"

#include "base/data.h"
#include "base/fs.h"

#include <string.h>

typedef struct {
    CxAssembly *assembly;
    GString *records;
} Shim;

static void set(Shim *shim, const char *key, const char *value)
{
    if (!value)
        return;
    g_autofree char *movable = cx_text_replace(value, shim->assembly->stage->dir, "\1");
    g_string_append_printf(shim->records, "%s=%s%c", key, movable, '\0');
}

static void set_each(Shim *shim, const char *key, const char *option, const CxList *values)
{
    CX_EACH (const char *, value, values)
        set(shim, key, cx_format("%s%s", option, value));
}

static void set_hints(Shim *shim, bool for_pkg_config)
{
    const CxAssembly *assembly = shim->assembly;
    g_autoptr(CxList) with = cx_json_list(assembly->request, "with");
    g_autoptr(GPtrArray) components = g_ptr_array_new();
    set(shim, "with", cx_format("%s%s", cx_list_join(with, ","), with->len ? "," : ""));
    CX_EACH (const CxLibrary *, library, cx_catalogue()) {
        if (cx_assembly_has(assembly, library))
            continue;
        CX_EACH (const char *, file, library->files) {
            set(shim, "hint",
                cx_format("%s %s%s", library->name, for_pkg_config ? "" : "-l", file));
            set(shim, "hint",
                for_pkg_config ? cx_format("%s %s-[0-9]*", library->name, file)
                               : cx_format("%s lib%s.[sa]*", library->name, file));
        }
        /* A component's first library stands for its headers. */
        if (for_pkg_config || cx_ini_get(library->component, "always") ||
            g_ptr_array_find(components, library->component, NULL))
            continue;
        g_ptr_array_add(components, (void *)library->component);
        g_autoptr(CxList) headers = cx_list_words(cx_ini_get(library->component, "headers"));
        const char *name = cx_ini_get(library->component, "hint");
        set_each(shim, "hint", cx_format("%s ", name ? name : library->name), headers);
    }
}

static void set_includes(Shim *shim)
{
    const CxAssembly *assembly = shim->assembly;
    if (assembly->is_isolated && !assembly->target->android)
        set(shim, "compile", "-nostdinc");
    set(shim, "compile", cx_format("-isystem%s", cx_assembly_in_target(assembly, "include")));
    if (cx_fs_is_dir(cx_assembly_in_target(assembly, "include/cccl")))
        set(shim, "compile",
            cx_format("-isystem%s", cx_assembly_in_target(assembly, "include/cccl")));
    if (cx_fs_is_dir(cx_stage_path(assembly->stage, "barriers")))
        set(shim, "compile", cx_format("-isystem%s", cx_stage_path(assembly->stage, "barriers")));
    if (assembly->is_isolated) {
        set_each(shim, "c++-include", "-isystem", assembly->cxx_includes);
        set_each(shim, "include", "-isystem", assembly->includes);
    }
}

/* As the NDK's guide for build systems asks. clang makes programs position-independent itself. */
static void set_android_link(Shim *shim)
{
    set(shim, "link", "-fuse-ld=lld");
    set(shim, "link", "-Wl,-z,max-page-size=16384,--build-id=sha1");
    /* Older devices cannot unwind a crash otherwise. */
    if (cx_text_number(shim->assembly->api) < 29)
        set(shim, "link", "-Wl,--no-rosegment");
}

/* Build systems take the folders of -B for the compiler's own: they search them, and keep them out
 * of RUNPATH. A program for this very machine does want the libraries' folder there. */
static void set_libraries(Shim *shim)
{
    const CxAssembly *assembly = shim->assembly;
    g_autoptr(CxList) dirs = cx_list_new();
    if (assembly->is_isolated)
        cx_list_add(dirs, cx_assembly_in_target(assembly, "lib"));
    cx_list_add(dirs, cx_assembly_in_target(assembly, "lib/stubs"));
    cx_list_extend(dirs, assembly->start_dirs);
    set_each(shim, "no-runpath", "", assembly->start_dirs);
    set_each(shim, "last", "-B", dirs);
    set_each(shim, "link", "-L", dirs);
    /* For what the libraries of a link need in their turn. */
    set(shim, "link",
        cx_format("-Wl,-rpath-link,%s", cx_stage_path(assembly->stage, CX_DRIVER_NAMES)));
    set(shim, "link", cx_format("-Wl,-rpath-link,%s", cx_assembly_in_target(assembly, "lib")));
    if (assembly->kit->sysroot)
        set_each(shim, "link", "-Wl,-rpath-link,", assembly->run_dirs);
    if (assembly->target->android) {
        set(shim, "no-runpath", cx_assembly_in_target(assembly, "lib"));
        set_android_link(shim);
    }
    g_autoptr(CxList) flags = cx_list_new();
    CX_EACH (const CxLibrary *, library, cx_catalogue())
        if (cx_assembly_has(assembly, library) && cx_ini_get(library->component, "link-flags"))
            cx_list_add_new(flags, cx_ini_get(library->component, "link-flags"));
    set_each(shim, "link", "", flags);
}

static void set_compiler(Shim *shim, const char *program)
{
    const CxAssembly *assembly = shim->assembly;
    set(shim, "program", program);
    set_each(shim, "first", "", assembly->flags);
    /* clang looks for a toolkit of its own accord. */
    if (assembly->compiler.is_clang)
        set(shim, "last", cx_format("--cuda-path=%s", cx_stage_path(assembly->stage, "cuda")));
    if (assembly->sysroot)
        set(shim, "last", cx_format("--sysroot=%s", assembly->sysroot));
    set_includes(shim);
    set_libraries(shim);
    set_hints(shim, false);
}

static void set_nvcc(Shim *shim)
{
    const CxAssembly *assembly = shim->assembly;
    set(shim, "program", cx_stage_path(assembly->stage, CX_REAL_NVCC));
    set(shim, "ccbin",
        cx_stage_path(assembly->stage, cx_format("bin/%s-g++", assembly->target->triple)));
    set_each(shim, "gpu", "", assembly->kit->gpu);
    if (assembly->target->bits == 32)
        set(shim, "first", "-m32");
}

static void set_pkg_config(Shim *shim)
{
    const CxAssembly *assembly = shim->assembly;
    set_hints(shim, true);
    if (!assembly->is_isolated)
        return;
    /* Without a sysroot, Debian's multiarch packages for the target may serve. */
    set(shim, "env",
        cx_format("PKG_CONFIG_LIBDIR=%s%s", cx_stage_path(assembly->stage, "pkgconfig"),
                  assembly->sysroot
                      ? ""
                      : cx_format(":/usr/lib/%s/pkgconfig", assembly->target->triple)));
    if (assembly->sysroot) {
        set(shim, "env",
            cx_format("PKG_CONFIG_SYSTEM_INCLUDE_PATH=%s/usr/include", assembly->sysroot));
        set(shim, "env",
            cx_format("PKG_CONFIG_SYSTEM_LIBRARY_PATH=%s",
                      cx_list_join(assembly->start_dirs, ":")));
    }
}

static void write_shim(CxAssembly *assembly, const char *path, const char *role)
{
    size_t program_size = 0;
    const char *program = cx_data_bytes("cudaxc-shim", &program_size);
    g_autoptr(GString) file = g_string_new_len(program, (gssize)program_size);
    Shim shim = {assembly, file};
    set(&shim, "self", path);
    set(&shim, "role", role);
    set(&shim, "target", assembly->target->name);
    set(&shim, "target-dir", cx_assembly_in_target(assembly, ""));
    set(&shim, "triple", assembly->target->triple);
    set(&shim, "sysroot", assembly->sysroot);
    set(&shim, "isolated", assembly->is_isolated ? "yes" : NULL);
    if (g_str_equal(role, "pkg-config")) {
        set_pkg_config(&shim);
    } else if (g_str_equal(role, "nvcc")) {
        set_nvcc(&shim);
    } else {
        set_compiler(&shim,
                     g_str_equal(role, "cc") ? assembly->compiler.cc : assembly->compiler.cxx);
    }
    /* The shim does not read this. It makes the file, and so ccache's key, follow the compilers. */
    set(&shim, "identity",
        cx_format("%s %s %s", assembly->stage->place, assembly->kit->cuda_version,
                  assembly->kit->compiler_stamp));
    g_string_append_printf(file, "%08zx", file->len - program_size);
    cx_stage_write(assembly->stage, path, file->str, file->len, true);
}

/* A kit for this very machine keeps the system's include folders, where another CUDA may lie. Its
 * headers that the kit lacks are hidden behind ones that say so. */
static void write_barriers(CxAssembly *assembly)
{
    CX_EACH (const char *, dir, assembly->includes) {
        g_autoptr(CxList) names = cx_fs_list(dir);
        CX_EACH (const CxLibrary *, library, cx_catalogue()) {
            if (cx_assembly_has(assembly, library) || cx_ini_get(library->component, "always") ||
                library->kind == CX_LIBRARY_STATIC)
                continue;
            CX_EACH (const char *, name, names)
                if (g_str_has_suffix(name, ".h") &&
                    cx_component_has_header(library->component, name) &&
                    !cx_fs_exists(cx_assembly_in_target(assembly, cx_format("include/%s", name))))
                    cx_stage_write_text(
                        assembly->stage, cx_format("barriers/%s", name),
                        cx_format(
                            "#error \"This header is not in the kit; add it with --with %s\"\n",
                            library->name));
        }
    }
}

void cx_shims_write(CxAssembly *assembly)
{
    const char *triple = assembly->target->triple;
    if (!assembly->is_isolated)
        write_barriers(assembly);
    write_shim(assembly, cx_format("bin/%s-gcc", triple), "cc");
    write_shim(assembly, cx_format("bin/%s-g++", triple), "c++");
    write_shim(assembly, cx_format("bin/%s-pkg-config", triple), "pkg-config");
    write_shim(assembly, "cuda/bin/nvcc", "nvcc");
    cx_stage_link(assembly->stage, "bin/nvcc", "../cuda/bin/nvcc");
    cx_stage_link(assembly->stage, "bin/pkg-config", cx_format("%s-pkg-config", triple));
    static const char *const tools[] = {"ar",      "ranlib",  "strip",  "nm",         "objcopy",
                                        "objdump", "readelf", "gcc-ar", "gcc-ranlib", "gcc-nm"};
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        const char *tool = cx_compiler_tool(&assembly->compiler, assembly->target, tools[i]);
        tool = tool ? cx_assembly_relative(assembly, tool) : NULL;
        if (tool)
            cx_stage_link(assembly->stage, cx_format("bin/%s-%s", triple, tools[i]),
                          *tool == '/' ? tool : cx_format("../%s", tool));
    }
}
