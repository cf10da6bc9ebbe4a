/* Finds CUDA's files in a tree, however it is packaged: a redist archive, a wheel, NVIDIA's or
 * Debian's packages, a toolkit or a board's root. They all come out under the same names:
 *
 *   bin/  nvvm/  include/  lib/  lib/stubs/  samples/  licenses/
 *   spare-include/   headers of the build machine's packages that are the same for every CPU */
#pragma once

#include "base/tree.h"
#include "model/artifact.h"
#include "model/catalogue.h"
#include "model/target.h"

/* Adds what the artifact's role takes from its tree. Files that `cuda` has already stay. Returns
 * the flavour that the tree's names tell, or NULL. */
const char *cx_layout_add(CxTree *cuda, const CxTree *tree, const CxArtifact *artifact,
                          const CxTarget *target);

/* The file that serves as the library in a tree of those names, or NULL. Wheels have no link
 * without a version, so it may be lib/libcudart.so.13. */
const char *cx_layout_find_library(const CxTree *cuda, const CxLibrary *library);
/* Whether the tree has the library, or the headers to make its stub from. */
bool cx_layout_has(const CxTree *cuda, const CxLibrary *library);
/* X.Y from the text of cuda_runtime_api.h, which may be NULL; or NULL. */
const char *cx_layout_header_version(const char *header);
/* X.Y of the headers, or NULL. */
const char *cx_layout_version(const CxTree *cuda);

/* The flavour that the name of a target tree or of a package tells, or NULL. */
const char *cx_layout_flavour(const char *name);

/* Whether a name in bin/, include/, lib/ or at the top is one of CUDA's. */
bool cx_layout_is_program(const char *name);
bool cx_layout_is_header(const char *name);
bool cx_layout_is_library(const char *name);
bool cx_layout_is_licence(const char *name);
/* Whether a name in lib/ is among the further files of a component. */
bool cx_layout_is_component_file(const CxIniSection *component, const char *name);
