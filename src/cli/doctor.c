#include "cli/command.h"

#include "cli/output.h"
#include "setup/doctor.h"

static char *kit_dir;

static const GOptionEntry options[] = {
    {"kit", 0, 0, G_OPTION_ARG_FILENAME, &kit_dir, "The kit to examine (default: all in .cudaxc)",
     "DIR"},
    G_OPTION_ENTRY_NULL,
};

static void print(const CxCall *call, const GArray *found)
{
    g_autoptr(json_t) result = json_object();
    for (guint i = 0; i < found->len; i++) {
        const CxDiagnosis *diagnosis = &g_array_index(found, CxDiagnosis, i);
        json_t *item = cx_json_add_object(result, "checks");
        cx_json_set_text(item, "subject", diagnosis->subject);
        cx_json_set_text(item, "message", diagnosis->text);
        cx_json_set_text(item, "remedy", diagnosis->remedy);
        json_object_set_new(item, "ok", json_boolean(!diagnosis->remedy));
        if (call->json || (!diagnosis->remedy && cx_output_is_quiet()))
            continue;
        cx_print("%s %-11s %s\n",
                 diagnosis->remedy ? cx_styled(stdout, CX_YELLOW, "lack")
                                   : cx_styled(stdout, CX_GREEN, "ok  "),
                 diagnosis->subject, diagnosis->text);
        if (diagnosis->remedy)
            cx_print("     %-11s %s\n",
                     "to mend it:", cx_styled(stdout, CX_BOLD, diagnosis->remedy));
    }
    if (call->json)
        cx_print_json(result);
}

static bool run(CxCall *call, GError **error)
{
    g_autoptr(CxTarget) target =
        call->arguments->len ? cx_target_load(call->arguments->pdata[0], NULL, error) : NULL;
    g_autoptr(CxCache) cache = target || !call->arguments->len ? cx_cache_new(true, error) : NULL;
    if (!cache)
        return false;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(CxDiagnosis));
    cx_doctor_machine(found, cache);
    if (target)
        cx_doctor_target(found, target);
    const char *named = kit_dir ? kit_dir : cx_getenv("CUDAXC_KIT");
    g_autoptr(CxList) kits = named ? cx_list_new() : cx_kit_list();
    if (named)
        cx_list_add(kits, named);
    CX_EACH (const char *, kit, kits)
        cx_doctor_kit(found, kit);
    print(call, found);
    return true;
}

const CxCommand cx_command_doctor = {
    .name = "doctor",
    .parameters = "[TARGET]",
    .summary = "Show what this machine has and lacks, and how to mend it",
    .example = "cudaxc doctor jetson-orin",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
