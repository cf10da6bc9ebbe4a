/* The part of a kit's description that says what the board answers when a build asks. */
#pragma once

#include "model/field.h"

typedef struct {
    CxList *gpu; /* The target's own GPUs, whatever the kit builds for. */
} CxKitBoard;

extern const CxField cx_kit_board_fields[];
