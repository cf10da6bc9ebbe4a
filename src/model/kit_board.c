#include "model/kit_board.h"

const CxField cx_kit_board_fields[] = {
    CX_FIELD(CxKitBoard, gpu, LIST),
    {0},
};
