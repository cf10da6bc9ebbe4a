/* Shares work among a few threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Calls `take` for each number below `count`, starting them in order, and waits for all. Once one
 * call returns false, no more are started, and the result is false. */
bool cx_parallel(guint count, bool (*take)(guint number, void *data), void *data);
