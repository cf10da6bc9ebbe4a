/* Which of the board's packages holds a library, for those who must install it. */
#pragma once

#include "base/tree.h"
#include "model/artifact.h"

/* Notes the libraries of a Debian package, or of all that dpkg has installed in a root; any other
 * artifact adds nothing. A key is "PACKAGE VERSION", and its value the file names, with blanks. */
void cx_owners_add(json_t *owners, const CxArtifact *artifact, const CxTree *tree);
