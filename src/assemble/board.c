#include "assemble/board.h"

void cx_board_describe(CxKit *kit, const CxTarget *target)
{
    g_autoptr(CxList) gpus = cx_target_gpus(target, NULL);
    cx_list_extend(kit->board.gpu, gpus);
}
