#include "model/kit_search.h"

const CxField cx_kit_search_fields[] = {
    CX_FIELD(CxKitSearch, is_isolated, FLAG),
    CX_FIELD(CxKitSearch, libc_root, TEXT),
    CX_FIELD(CxKitSearch, cxx_includes, LIST),
    CX_FIELD(CxKitSearch, includes, LIST),
    CX_FIELD(CxKitSearch, start_dirs, LIST),
    CX_FIELD(CxKitSearch, run_dirs, LIST),
    CX_FIELD(CxKitSearch, prefixes, LIST),
    CX_FIELD(CxKitSearch, ament_prefixes, LIST),
    CX_FIELD(CxKitSearch, pkgconfig_dirs, LIST),
    CX_FIELD(CxKitSearch, program_dirs, LIST),
    CX_FIELD(CxKitSearch, generators, OBJECT),
    CX_FIELD(CxKitSearch, python, TEXT),
    CX_FIELD(CxKitSearch, deb_arch, TEXT),
    CX_FIELD(CxKitSearch, barriers, OBJECT),
    {0},
};
