#include "cli/board_options.h"

static CxList *gather(char **given, const char *variable, const char *separators)
{
    CxList *items = cx_list_split(cx_getenv(variable), separators);
    for (; given && *given; given++)
        cx_list_add(items, *given);
    return items;
}

CxBoardCommand cx_board_command(const CxBoardOptions *given, const CxList *words)
{
    return (CxBoardCommand){.words = words,
                            .send = gather(given->send, "CUDAXC_SEND", ":"),
                            .fetch = gather(given->fetch, "CUDAXC_FETCH", ":"),
                            .variables = gather(given->variables, "CUDAXC_ENV", ","),
                            .lean = given->lean};
}

void cx_board_command_clear(CxBoardCommand *command)
{
    g_ptr_array_unref(command->send);
    g_ptr_array_unref(command->fetch);
    g_ptr_array_unref(command->variables);
}
