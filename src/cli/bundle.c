#include "cli/command.h"

#include "base/fs.h"
#include "cli/output.h"
#include "deploy/bundle.h"

static char *kit_dir, *output;

static const GOptionEntry options[] = {
    CX_KIT_OPTION(kit_dir),
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The folder to make", "DIR"},
    G_OPTION_ENTRY_NULL,
};

static bool run(CxCall *call, GError **error)
{
    if (!output)
        return cx_fail_usage(error, "name the folder to make with -o DIR");
    cx_catch_signals();
    g_autoptr(CxKit) kit = cx_kit_find(kit_dir, error);
    g_autoptr(CxList) files = kit ? cx_bundle(kit, call->arguments, output, error) : NULL;
    if (!files)
        return false;
    if (!kit->library_dirs->len)
        g_message("The kit has no sysroot, so the board is taken to have every library but CUDA's "
                  "and the project's");
    g_autoptr(json_t) result = json_object();
    cx_json_set_text(result, "bundle", cx_path_real(output));
    cx_json_set_list(result, "files", files);
    if (call->json)
        cx_print_json(result);
    else if (!cx_output_is_quiet())
        cx_print("%s: %s\n  %s\n", cx_styled(stdout, CX_BOLD, "The bundle is ready"), output,
                 cx_list_join(files, "\n  "));
    return true;
}

const CxCommand cx_command_bundle = {
    .name = "bundle",
    .parameters = "-o DIR FILE...",
    .summary = "Gather programs and the libraries that the target lacks",
    .example = "cudaxc bundle -o dist build/app",
    .options = options,
    .min_arguments = 1,
    .max_arguments = G_MAXUINT,
    .run = run,
};
