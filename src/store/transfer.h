/* Brings one artifact's bytes into a file, checked, while another thread may read along. */
#pragma once

#include "store/cache.h"

typedef struct CxTransfer CxTransfer;

/* Takes the cache's copy, the local file or the mirror's, or else starts or resumes the download.
 * The caller holds the entry's lock. The work runs in a thread of its own. */
CX_CHECKED CxTransfer *cx_transfer_start(const CxCache *cache, const CxArtifact *artifact,
                                         GError **error);
/* Stops the transfer if it still runs. */
void cx_transfer_free(CxTransfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxTransfer, cx_transfer_free)

int cx_transfer_fd(const CxTransfer *transfer);
/* Whether cx_transfer_wait would return at once. */
bool cx_transfer_is_ready(CxTransfer *transfer, gint64 offset);
/* As CxFeed's `wait`. */
gint64 cx_transfer_wait(CxTransfer *transfer, gint64 offset);

/* Waits for the end, and returns the path of the verified file. If the digest is wrong, the error
 * is CX_ERROR_DAMAGED, and the cache no longer has those bytes. */
CX_CHECKED const char *cx_transfer_finish(CxTransfer *transfer, GError **error);

/* Whether some bytes came from an earlier run, so that starting afresh may mend a wrong digest. */
bool cx_transfer_used_old_bytes(const CxTransfer *transfer);
