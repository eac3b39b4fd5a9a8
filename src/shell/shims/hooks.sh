# shellcheck shell=sh disable=SC1001,SC2016,SC2154
# pairmux's hooks for dash, ash, ksh and other POSIX shells, whose only hook is the prompt. The
# file that holds them first sets __pm_token, __pm_seq, __pm_file, __pm_receipt, __pm_program,
# __pm_history, __pm_resume and __pm_resume_id.

__pm_id=0
__pm_taken=${__pm_taken:-0}
__pm_osc=$(printf '\033]133')
__pm_bell=$(printf '\007')
# The prompt reports the end of whatever ran before it, and then itself.
__pm_head=$__pm_osc';D;$?;pm=$__pm_token.$__pm_seq.0'$__pm_bell
__pm_tail=$__pm_osc';A;pm=$__pm_token.$((__pm_seq += 1)).$$;$__pm_fresh'$__pm_bell
__pm_more=$__pm_osc';P;k=s;pm=$__pm_token.$__pm_seq.0'$__pm_bell
__pm_fresh=n __pm_arg=''
# What is typed, as `eval "$__pm"`. `command` keeps a syntax error from dropping the rest,
# and a backslash keeps an alias from replacing it.
# shellcheck disable=SC2034
__pm='{ __pm_begin; __pm_return "$__pm_arg" && : "$__pm_arg"; } 2>/dev/null; \command eval "$__pm_command"; { __pm_end; } 2>/dev/null'

# The command file calls this. A line that arrives twice must not run its command twice.
__pm_take() {
    if [ "$1" -gt "$__pm_taken" ]; then
        __pm_taken=$1 __pm_id=$1 __pm_shown=$2 __pm_command=$3 __pm_newest=${4-}
        \command printf '%-47s\n' "$1" 1<>"$__pm_receipt" || :
        case ${5-}:$- in
        :* | *v*) ;;
        *) __pm_command="$3
if __pm_keep;then :;fi 2>&-" ;;
        esac
    fi
}

__pm_return() {
    return "$__pm_status"
}

# Runs straight after the command, inside its `eval`, and keeps what that would overwrite.
__pm_keep() {
    # shellcheck disable=SC3028
    __pm_kept=$? __pm_arg=${_-}
}

# Shows the command in place of the line that was typed, and marks the start of its output.
__pm_begin() {
    __pm_status=$? __pm_command='' __pm_id=0 __pm_fresh='' __pm_kept='' __pm_newest=''
    # shellcheck disable=SC1090
    . "$__pm_file"
    [ "$__pm_id" -gt 0 ] || return 0
    __pm_seq=$((__pm_seq + 1))
    case $__pm_prompt in
    *'$'[\{\(A-Za-z_]* | *[\\\`]*) __pm_before='$ ' ;;
    *) __pm_before=${__pm_prompt##*"
"} ;;
    esac
    \command printf '\033[A\r\033[K%s%s\n\033]133;C;pm=%s.%s.%s\007' \
        "$__pm_before" "$__pm_shown" "$__pm_token" "$__pm_seq" "$__pm_id" >/dev/tty
    case $- in
    *x*)
        set +x
        __pm_command="set -x
$__pm_command"
        ;;
    esac
}

__pm_end() {
    __pm_status=${__pm_kept:-$?}
    __pm_left_nothing || : "$("$__pm_program" __drain "$__pm_token" "$$" "$__pm_newest")"
    [ "$__pm_id" = 0 ] ||
        \command printf '%-47s\n' "$__pm_id $__pm_status $__pm_seq" 1<>"$__pm_receipt" || :
    \command printf '\033]133;D;%s;pm=%s.%s.%s\007' \
        "$__pm_status" "$__pm_token" "$__pm_seq" "$__pm_id" >/dev/tty
    __pm_command=''
    __pm_install
    # The typed line must not fail, or `set -e` would end the shell for a failure that it had spared.
    case $- in *e*) ;; *) return "$__pm_status" ;; esac
}

# Whether no process that has started since __pm_newest can still print here, as tee may.
__pm_left_nothing() {
    [ -t 1 ] && [ -n "$__pm_newest" ] && IFS='' \read -r __pm_pid </proc/loadavg || return
    __pm_pid=${__pm_pid##* }
    [ "$__pm_pid" -ge "$__pm_newest" ] && [ "$__pm_pid" -lt $((__pm_newest + 200)) ] || return
    while [ "$__pm_pid" -gt "$__pm_newest" ]; do
        # shellcheck disable=SC3013
        [ ! "/proc/$__pm_pid/fd/1" -ef /proc/$$/fd/1 ] && [ ! "/proc/$__pm_pid/fd/2" -ef /proc/$$/fd/1 ] || return
        __pm_pid=$((__pm_pid - 1))
    done
}

__pm_drop() {
    case $__pm_prompt in
    *"$1"*) __pm_prompt=${__pm_prompt%%"$1"*}${__pm_prompt#*"$1"} ;;
    esac
}

# Puts the marks back around the prompt, whatever a command has done to it.
__pm_install() {
    __pm_prompt=${PS2-> }
    __pm_drop "$__pm_more"
    PS2=$__pm_prompt$__pm_more
    __pm_prompt=${PS1-'$ '}
    __pm_drop "$__pm_head"
    __pm_drop "$__pm_tail"
    PS1=$__pm_head$__pm_prompt$__pm_tail
}

# shellcheck disable=SC2034
HISTFILE=$__pm_history
if [ -n "$__pm_resume" ]; then
    \command printf '\033[A\r\033[J\033]133;D;%s;pm=%s.%s.%s\007' "$__pm_resume" "$__pm_token" "$__pm_seq" "$__pm_resume_id" >/dev/tty
fi
__pm_install
