# shellcheck shell=sh disable=SC2016,SC2154
# Runs $__pm_c in a POSIX shell that has no hooks of ours, and removes itself. $__pm_t is the stamp
# for its marks, and $__pm_s the status of the command before.
#
# Ctrl-C drops the rest of this script. In zsh `always` outlasts that; bash and the others mark the
# end from their next prompt, by a prefix that $__pm_h holds.
__pm_done() {
    printf '\033]7779;p;%d;%s\007' "$1" "$__pm_t" >/dev/tty
    case ${PROMPT_COMMAND-} in
    *"$__pm_h"*) PROMPT_COMMAND=${PROMPT_COMMAND%%"$__pm_h"*}${PROMPT_COMMAND#*"$__pm_h"} ;;
    esac
    case ${PS1-} in
    *"$__pm_h"*) PS1=${PS1%%"$__pm_h"*}${PS1#*"$__pm_h"} ;;
    esac
    unset __pm_c __pm_g __pm_h __pm_l __pm_s __pm_t
    unset -f __pm_done
    return "$1"
}
# `command` keeps a syntax error from dropping the rest; in zsh it would find no builtin.
__pm_g='(exit "$__pm_s") && :; \command eval "$__pm_c"; __pm_done "$?"'
__pm_h='__pm_done "$?" && :; '
if [ -n "${ZSH_VERSION-}" ]; then
    __pm_g='{ (exit "$__pm_s") && :; eval "$__pm_c" } always { __pm_done $(( TRY_BLOCK_INTERRUPT > 0 ? 130 : $? )) }'
elif [ -n "${BASH_VERSION-}" ]; then
    PROMPT_COMMAND=$__pm_h${PROMPT_COMMAND-}
else
    __pm_h=$(printf '\033]7779;p;$?;$__pm_t\007')
    PS1=$__pm_h${PS1#"$__pm_h"}
fi
printf '\033]7779;begin;%s\007' "$__pm_t"
eval "$__pm_g"
