#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_MICROSECONDS = 100000, BAR_WIDTH = 20, FIGURES_WIDTH = 55, MAX_BARS = 16 };

/* A sysroot has hundreds of smaller files, which would flood a log. */
enum { NOTABLE_SIZE = 10000000 };

typedef struct {
    const char *name;
    guint64 first, done, size;
    gint64 started;
} Bar;

static GMutex mutex;
static Bar bars[MAX_BARS];
static int bar_count, lines_drawn;
static gint64 last_drawn;

static double seconds_of(const Bar *bar)
{
    return (double)MAX(g_get_monotonic_time() - bar->started, 1000) / G_USEC_PER_SEC;
}

static void append_bar(GString *screen, const Bar *bar, int columns)
{
    double speed = (double)(bar->done - bar->first) / seconds_of(bar);
    int name_width = CLAMP(columns - FIGURES_WIDTH, 8, 48);
    int filled = bar->size ? (int)(MIN(bar->done, bar->size) * BAR_WIDTH / bar->size) : 0;
    g_autoptr(GString) line = g_string_new("");
    g_string_printf(line, "%-*.*s [%-*.*s] %6.1f MB %5.1f MB/s", name_width, name_width, bar->name,
                    BAR_WIDTH, filled, "####################", (double)bar->done / 1e6,
                    speed / 1e6);
    if (bar->size > bar->done && speed > 0) {
        int left = (int)MIN((double)(bar->size - bar->done) / speed, 5999);
        g_string_append_printf(line, " %d:%02d left", left / 60, left % 60);
    }
    /* A line that wrapped could not be erased. */
    g_string_append_printf(screen, "%.*s\n", columns - 1, line->str);
}

/* `line` may be NULL. */
static void redraw(const char *line)
{
    struct winsize window = {0};
    bool has_bars =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && g_strcmp0(cx_getenv("TERM"), "dumb") != 0;
    g_autoptr(GString) screen = g_string_new("");
    if (lines_drawn)
        g_string_append_printf(screen, "\033[%dA\033[J", lines_drawn);
    if (line)
        g_string_append_printf(screen, "%s\n", line);
    for (lines_drawn = 0; has_bars && lines_drawn < bar_count; lines_drawn++)
        append_bar(screen, &bars[lines_drawn], window.ws_col ? window.ws_col : 80);
    (void)fputs(screen->str, stderr);
    last_drawn = g_get_monotonic_time();
}

void cx_progress_print_line(const char *line)
{
    g_mutex_lock(&mutex);
    redraw(line);
    g_mutex_unlock(&mutex);
}

static void update(const char *name, CxTransferState state, guint64 done, guint64 size)
{
    Bar *bar = bars;
    while (bar < bars + bar_count && !g_str_equal(bar->name, name))
        bar++;
    if (bar == bars + bar_count) {
        if (state != CX_TRANSFER_STARTED || bar_count == MAX_BARS)
            return;
        bars[bar_count++] = (Bar){name, done, done, size, g_get_monotonic_time()};
    }
    bar->done = done;
    if (state == CX_TRANSFER_DONE || state == CX_TRANSFER_FAILED) {
        const char *line = cx_format("Downloaded %s (%s in %.1f s)", name,
                                     cx_size_text(done - bar->first), seconds_of(bar));
        memmove(bar, bar + 1, (size_t)(bars + --bar_count - bar) * sizeof *bar);
        redraw(state == CX_TRANSFER_DONE && done >= NOTABLE_SIZE ? line : NULL);
    } else if (g_get_monotonic_time() - last_drawn > REDRAW_MICROSECONDS) {
        redraw(NULL);
    }
}

void cx_progress_update(const char *name, CxTransferState state, guint64 done, guint64 size)
{
    g_mutex_lock(&mutex);
    update(name, state, done, size);
    g_mutex_unlock(&mutex);
}
