#include "base/parallel.h"

#include "base/text.h"

#include <stdatomic.h>

enum { MAX_THREADS = 4 };

typedef struct {
    guint count;
    bool (*take)(guint number, void *data);
    void *data;
    atomic_uint next;
    atomic_bool has_failed;
} Work;

static void *work_on(void *shared)
{
    Work *work = shared;
    for (guint number; !work->has_failed && (number = work->next++) < work->count;)
        if (!work->take(number, work->data))
            work->has_failed = true;
    return NULL;
}

bool cx_parallel(guint count, bool (*take)(guint number, void *data), void *data)
{
    Work work = {count, take, data, 0, false};
    guint threads = MIN(g_get_num_processors(), MAX_THREADS);
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    while (helpers->len + 1 < MIN(threads, count))
        g_ptr_array_add(helpers, g_thread_new("helper", work_on, &work));
    work_on(&work);
    CX_EACH (GThread *, helper, helpers)
        g_thread_join(helper);
    return !work.has_failed;
}
