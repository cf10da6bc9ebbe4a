#include "base/process.h"

#include "base/fs.h"

#include <string.h>
#include <unistd.h>

static const char *const foreign_variables[] = {
    "CPATH",      "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",      "LD_RUN_PATH",
    "NVCC_CCBIN", "CUDAXC_STRICT",  "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
};

static void merge_streams(void *data)
{
    (void)data;
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

char *cx_process_ask(const char *dir, const CxList *command, bool *succeeded, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_variables); i++)
        environment = g_environ_unsetenv(environment, foreign_variables[i]);
    g_autofree char **argv = g_new0(char *, command->len + 1);
    memcpy((void *)argv, command->pdata, command->len * sizeof *argv);

    g_autofree char *output = NULL;
    int status = 0;
    if (!g_spawn_sync(dir, argv, environment, G_SPAWN_SEARCH_PATH, merge_streams, NULL, &output,
                      NULL, &status, error) ||
        !cx_interrupt_check(error))
        return NULL;
    *succeeded = status == 0;
    return g_steal_pointer(&output);
}

char *cx_process_run(const char *dir, const CxList *command, GError **error)
{
    bool succeeded = false;
    g_autofree char *output = cx_process_ask(dir, command, &succeeded, error);
    if (output && !succeeded)
        return cx_fail_null(error, "%s failed%s%.4000s", cx_path_name(command->pdata[0]),
                            *output ? ":\n" : " without a message", g_strchomp(output));
    return g_steal_pointer(&output);
}

CxList *cx_process_command(const char *program, ...)
{
    CxList *command = cx_list_new();
    va_list words;
    va_start(words, program);
    for (const char *word = program; word; word = va_arg(words, const char *))
        cx_list_add(command, word);
    va_end(words);
    return command;
}

CxList *cx_process_search_path(void)
{
    CxList *dirs = cx_list_new();
    g_autoptr(CxList) entries = cx_list_split(cx_getenv("PATH"), ":");
    CX_EACH (const char *, entry, entries) {
        const char *dir = cx_path_real(entry);
        if (!cx_fs_exists(cx_format("%s/../kit.json", dir)) &&
            !cx_fs_exists(cx_format("%s/../../kit.json", dir)))
            cx_list_add_new(dirs, dir);
    }
    return dirs;
}

const char *cx_process_find(const char *name)
{
    g_autoptr(CxList) dirs = cx_process_search_path();
    CX_EACH (const char *, dir, dirs) {
        const char *path = cx_format("%s/%s", dir, name);
        if (cx_fs_is_file(path) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return path;
    }
    return NULL;
}
