/* Tells, without running them, whether built files will start on a kit's target. */
#pragma once

#include "audit/report.h"
#include "model/kit.h"

/* Paths are files or folders. */
CxReport *cx_audit(const CxKit *kit, const CxList *paths);
/* The same for a kit whose sysroot is a copy of what the files load on a real board, the driver
 * included. `rest` is a root that stands for all else on that board, or NULL. */
CxReport *cx_audit_board(const CxKit *kit, const CxList *paths, const char *rest);
void cx_report_free(CxReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxReport, cx_report_free)
