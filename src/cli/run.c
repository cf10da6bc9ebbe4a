#include "cli/command.h"

#include "model/kit.h"

#include <unistd.h>

static char *kit_dir;

static const GOptionEntry options[] = {CX_KIT_OPTION(kit_dir), G_OPTION_ENTRY_NULL};

static bool run(CxCall *call, GError **error)
{
    g_autoptr(CxKit) kit = cx_kit_find(kit_dir, error);
    if (!kit || !cx_kit_check_current(kit, error))
        return false;

    /* env.sh is the one description of the environment. The command stays a list of words. */
    const char *const start[] = {"sh", "-c", ". \"$1\" && shift && exec \"$@\"", "cudaxc: error",
                                 cx_kit_path(kit, "env.sh")};
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        g_ptr_array_add(argv, (void *)start[i]);
    g_ptr_array_extend(argv, call->arguments, NULL, NULL);
    g_ptr_array_add(argv, NULL);
    execv("/bin/sh", (char *const *)argv->pdata);
    return cx_fail_errno(error, "run", "/bin/sh");
}

const CxCommand cx_command_run = {
    .name = "run",
    .parameters = "-- COMMAND...",
    .summary = "Run a command in the kit's environment",
    .example = "cudaxc run -- make",
    .options = options,
    .min_arguments = 1,
    .max_arguments = G_MAXUINT,
    .takes_command = true,
    .run = run,
};
