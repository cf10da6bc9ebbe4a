# shellcheck shell=bash source=/dev/null
# Written by cudaxc, for `cudaxc shell`.
[ ! -e ~/.bashrc ] || . ~/.bashrc
. "$CUDAXC_VIEW/env.sh"
PS1="(\$CUDAXC_BOARD_NAME) $PS1"
