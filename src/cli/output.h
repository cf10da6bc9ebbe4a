/* Results go to standard output; messages and progress go to standard error. */
#pragma once

#include "base/json.h"
#include "store/cache.h"

#include <stdio.h>

typedef enum { CX_QUIET, CX_NORMAL, CX_VERBOSE } CxVerbosity;
typedef enum { CX_BOLD = 1, CX_RED = 31, CX_GREEN = 32, CX_YELLOW = 33 } CxStyle;

/* Routes GLib's log to standard error. */
void cx_output_start(CxVerbosity verbosity);
bool cx_output_is_quiet(void);
bool cx_output_is_verbose(void);

/* The text in a style, if the stream is a terminal and NO_COLOR is not set. */
const char *cx_styled(FILE *stream, CxStyle style, const char *text);

void cx_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cx_print_json(const json_t *value);
void cx_print_error(const char *message);

/* A cache whose downloads are shown, and whose long work stops cleanly on a signal. */
CX_CHECKED CxCache *cx_cache_for_command(bool offline, GError **error);
/* From now on SIGINT, SIGTERM and SIGHUP ask the work to stop instead of ending the process. */
void cx_catch_signals(void);
