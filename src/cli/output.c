#include "cli/output.h"

#include "base/fs.h"
#include "cli/progress.h"

#include <signal.h>
#include <unistd.h>

static CxVerbosity verbosity = CX_NORMAL;

const char *cx_styled(FILE *stream, CxStyle style, const char *text)
{
    bool has_colour = isatty(fileno(stream)) && !cx_getenv("NO_COLOR") &&
                      g_strcmp0(cx_getenv("TERM"), "dumb") != 0;
    return has_colour ? cx_format("\033[%dm%s\033[0m", (int)style, text) : text;
}

static void on_log(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    (void)domain, (void)data;
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        cx_progress_print_line(cx_format("cudaxc: internal error: %s", message));
    else if (level & G_LOG_LEVEL_WARNING)
        cx_progress_print_line(
            cx_format("cudaxc: %s %s", cx_styled(stderr, CX_YELLOW, "warning:"), message));
    else if (level & G_LOG_LEVEL_MESSAGE ? verbosity >= CX_NORMAL
                                         : level & G_LOG_LEVEL_INFO && verbosity == CX_VERBOSE)
        cx_progress_print_line(message);
}

void cx_output_start(CxVerbosity wanted)
{
    verbosity = wanted;
    g_log_set_default_handler(on_log, NULL);
}

bool cx_output_is_quiet(void)
{
    return verbosity == CX_QUIET;
}

bool cx_output_is_verbose(void)
{
    return verbosity == CX_VERBOSE;
}

void cx_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
}

void cx_print_json(const json_t *value)
{
    g_autofree char *text = cx_json_dump(value);
    cx_print("%s", text);
}

void cx_print_error(const char *message)
{
    (void)fflush(stdout);
    cx_progress_print_line(
        cx_format("cudaxc: %s %s", cx_styled(stderr, CX_RED, "error:"), message));
}

void cx_catch_signals(void)
{
    /* A second signal ends the process at once. */
    const struct sigaction action = {.sa_handler = cx_interrupt_request,
                                     .sa_flags = SA_RESTART | (int)SA_RESETHAND};
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction old;
        /* nohup ignores SIGHUP for a reason. */
        if (sigaction(signals[i], NULL, &old) == 0 &&
            (signals[i] != SIGHUP || old.sa_handler != SIG_IGN))
            sigaction(signals[i], &action, NULL);
    }
    /* So that a file size limit or a closed pipe is an error with a clean-up. */
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
}

CxCache *cx_cache_for_command(bool offline, GError **error)
{
    CxCache *cache = cx_cache_new(offline, error);
    if (cache && verbosity != CX_QUIET)
        cache->progress = cx_progress_update;
    cx_catch_signals();
    return cache;
}
