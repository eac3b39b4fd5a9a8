# shellcheck shell=bash disable=SC2016,SC2154
# pairmux's hooks for bash 3.2 and later. The file that holds them first sets __pm_token, __pm_seq,
# __pm_file, __pm_receipt, __pm_program, __pm_history, __pm_resume and __pm_resume_id.
#
# Functions are called as `{ f&&:;} 2>&-`, which keeps them out of `set -x`'s trace and lets them
# hand on a failing status under `set -e`. A last argument of "$_" keeps that variable as it was.
# bash copies a function's body at each call, so the ones that every command passes through are
# short and leave rare work to others. PROMPT_COMMAND and PS1 are set with `printf -v`, which merely
# fails where an assignment to a read-only variable would drop the whole line.

__pm_id=0 __pm_begun=0 __pm_ended='' __pm_marked='' __pm_fresh=n __pm_taken=${__pm_taken:-0}
__pm_stderr='' __pm_draft='' __pm_point=0 __pm_installed='' __pm_can='' __pm_misses=0 __pm_unedited=''
__pm_ps1='' __pm_wrapped='' __pm_prompt='' __pm_arg='' __pm_kept='' __pm_pipes=(0) __pm_traced=''
__pm_hook='{ __pm_first&&:;} 2>&-'
__pm_last_hook='{ __pm_last;} 9>&2 2>&-'
# The prompt marks the end of whatever ran before it, if no hook has. Its own mark comes last, so
# that readline prints it, and only when every prompt hook has finished.
__pm_head='\[\e]133;D;$?;pm=${__pm_token-}.${__pm_seq-}.0\a\]'
__pm_tail='\[\e]133;A;pm=${__pm_token-}.$((__pm_seq=${__pm_seq-0}+1)).$$;e${__pm_can-}\a\]'
# `builtin eval` keeps `set -e` in force inside the command, even on the left of `&&`.
__pm_line='\builtin eval -- "$__pm_command$__pm_suffix"&&{ :;} 2>&-;{ __pm_end'
# What is typed, as `eval "$__pm"`, when no key can load a command. Under `set -e` it must not fail.
__pm='{ __pm_typed&&:;__pm_return "$__pm_arg"&&: "$_";} 2>&-;'$__pm_line
__pm+=' $__pm_id $__pm_seq||[[ $- == *e* ]]||__pm_return&&:;} 2>&-'

# PS0, READLINE_LINE and ${PS1@P} are all there from 4.4 on, and an array of hooks from 5.1.
__pm_modern='' __pm_array=''
if [[ -z ${PAIRMUX_OLD_BASH-} ]]; then
    ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)) || __pm_modern=s
    ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)) || __pm_array=1
fi

# The command file calls this. A key that arrives twice must not run its command twice.
__pm_take() {
    (($1 > __pm_taken)) || return 0
    __pm_taken=$1 __pm_id=$1 __pm_shown=$2 __pm_command=$3 __pm_newest=${4-} __pm_kept=''
    __pm_suffix=${5:+$'\nif __pm_keep;then :;fi >/dev/null 2>&-'}
    builtin printf '%-47s\n' "$1" 3<>"$__pm_receipt" >&3 || :
}

# The first key of the macro. It puts in the line that runs the command, and mutes readline, which
# would draw it. Should Ctrl-C drop that line, the next prompt ends the muting.
__pm_key() {
    __pm_status=$? __pm_theirs=${PROMPT_COMMAND-} __pm_misses=0
    [[ -z $READLINE_LINE ]] || __pm_set_aside
    # shellcheck disable=SC1090
    builtin . "$__pm_file" || :
    ((__pm_id)) || return 0
    # The numbers are written out, because a command may load old values of our variables.
    READLINE_LINE=' __pm_begin "$_"&&: "$_";'"$__pm_line $__pm_id $((__pm_seq + 1))"' "$__pm_arg"&&: "$_";} 2>&-'
    exec {__pm_stderr}>&2 2>/dev/null
    builtin printf -v PROMPT_COMMAND %s "__pm_unmute;$__pm_theirs" || :
}

__pm_unmute() {
    exec 2>&"$__pm_stderr" {__pm_stderr}>&-
    PROMPT_COMMAND=$__pm_theirs
}

__pm_set_aside() {
    __pm_draft=$READLINE_LINE __pm_point=$READLINE_POINT READLINE_LINE='' READLINE_POINT=0
    __pm_bind '"\e[9003~": "\e[9004~\e[9005~"'
}

# What is left of a macro goes on at the next prompt, which is where this key lands.
__pm_restore() {
    if ((!__pm_id)); then
        READLINE_LINE=$__pm_draft READLINE_POINT=$__pm_point __pm_draft=''
        __pm_bind '"\e[9003~": accept-line'
    fi
}

# Shows the command as if it had been typed, and marks the start of its output.
__pm_begin() {
    [[ $- != *[avx]* && $__pm_command != *PIPESTATUS* ]] || __pm_prepare
    builtin printf -v PROMPT_COMMAND %s "$__pm_theirs" || :
    exec 2>&"$__pm_stderr" {__pm_stderr}>&-
    [[ -t 1 && -t 2 ]] || { __pm_newest='' && __pm_drain; }
    [[ ${PS1-} != "$__pm_wrapped" ]] || PS1=$__pm_ps1
    __pm_begun=$__pm_id
    builtin history -s -- "$__pm_shown"
    builtin printf '\e[?2004l\r%s%s\n\e]133;C;pm=%s.%s.%s\a' \
        "${__pm_prompt@P}" "$__pm_shown" "$__pm_token" "$((++__pm_seq))" "$__pm_id" >/dev/tty
    return "$__pm_status"
}

__pm_prepare() {
    if [[ $- == *x* ]]; then
        builtin set +x
        __pm_command=$'builtin set -x\n'$__pm_command
        __pm_suffix=${__pm_suffix:+$__pm_suffix ${BASH_XTRACEFD:-2}>/dev/null}
    fi
    [[ $- != *v* ]] || __pm_suffix=''
    # Under `set -a`, a long command would leave no room for any program's arguments.
    builtin export -n __pm_command __pm_shown
    # Only a pipeline can set PIPESTATUS, so the last one is acted out again.
    local pipeline last=${__pm_pipes[${#__pm_pipes[@]} - 1]}
    [[ $__pm_command == *PIPESTATUS* && ${#__pm_pipes[@]} -gt 1 ]] || return 0
    [[ $last == "$__pm_status" || -o pipefail ]] || return 0
    builtin printf -v pipeline '|(exit %s)' "${__pm_pipes[@]}"
    ((__pm_status == 0)) || pipeline+='&&:'
    __pm_command="${pipeline#|};$__pm_command"
}

__pm_typed() {
    __pm_status=$? __pm_command='' __pm_suffix=''
    # In a modern bash this line means that our key was lost. After twice in a row, it is given up.
    [[ -z $__pm_modern ]] || __pm_misses=$((__pm_misses + 1))
    # shellcheck disable=SC1090
    builtin . "$__pm_file"
    ((__pm_id)) || return 0
    __pm_prepare
    [[ ${PS1-} != "$__pm_wrapped" ]] || PS1=$__pm_ps1
    __pm_begun=$__pm_id
    builtin history -s -- "$__pm_shown"
    builtin printf '\e[A\r\e[K$ %s\n\e]133;C;pm=%s.%s.%s\a' \
        "$__pm_shown" "$__pm_token" "$((++__pm_seq))" "$__pm_id" >/dev/tty
}

__pm_return() {
    return "$__pm_status"
}

# Runs straight after the command, inside its `eval`, and keeps what that would overwrite.
__pm_keep() {
    __pm_kept=$? __pm_arg=$_ __pm_pipes=("${PIPESTATUS[@]}")
    [[ $- != *x* ]] || { __pm_traced=1 && builtin set +x; }
}

__pm_end() {
    __pm_status=${__pm_kept:-$?} __pm_begun=$1 __pm_seq=$2 __pm_ended=1
    ((__pm_taken >= $1)) || __pm_taken=$1
    [[ -n $__pm_kept$__pm_modern ]] || __pm_check_syntax
    __pm_left_nothing || __pm_drain
    __pm_mark
    # Once `eval` has turned the line editor off and on again, bash reads on without any prompt.
    [[ -z $__pm_unedited || ! -o emacs && ! -o vi ]] || __pm_mark_prompt
    # After an unclosed quote, bash 5.2 misreads its next line unless a plain error resets it.
    ((__pm_status != 2)) || builtin eval ')' || :
    [[ -z $__pm_traced ]] || { __pm_traced='' && builtin set -x; }
    return "$__pm_status"
}

# In an interactive bash 3.2, `eval` can succeed on a syntax error.
__pm_check_syntax() {
    ((__pm_status || BASH_VERSINFO[0] > 3)) ||
        builtin printf %s "$__pm_command" | BASH_ENV='' "$BASH" -O extglob -n 2>/dev/null || __pm_status=2
}

# Whether no process that has started since __pm_newest can still print here, as tee may.
__pm_left_nothing() {
    local pid
    [[ -t 1 && -n ${__pm_newest-} ]] && IFS='' builtin read -r pid </proc/loadavg || return
    pid=${pid##* }
    ((pid >= __pm_newest && pid < __pm_newest + 200)) || return
    for (( ; pid > __pm_newest; pid--)); do
        [[ ! /proc/$pid/fd/1 -ef /proc/$$/fd/1 && ! /proc/$pid/fd/2 -ef /proc/$$/fd/1 ]] || return
    done
}

__pm_drain() {
    : "$("$__pm_program" __drain "$__pm_token" "$$" "${__pm_newest-}" 2>&-)"
}

__pm_mark() {
    ((!__pm_begun)) || builtin printf '%-47s\n' "$__pm_begun $__pm_status $__pm_seq" 3<>"$__pm_receipt" >&3 || :
    builtin printf '\e]133;D;%s;pm=%s.%s.%s\a' "$__pm_status" "$__pm_token" "$__pm_seq" "$__pm_begun" >/dev/tty
    __pm_id=0 __pm_begun=0 __pm_command='' __pm_kept='' __pm_marked=1
    [[ ${PROMPT_COMMAND[*]-}${PS0-}${PS2-}${HISTFILE-}$SHELLOPTS != "$__pm_installed" ]] || return 0
    # By the first prompt the user's history has been read. It is never written.
    HISTFILE=$__pm_history
    __pm_install
}

__pm_first() {
    __pm_status=$? __pm_seen=("${PIPESTATUS[@]}")
    [[ -n $__pm_ended ]] || __pm_after_typed
    __pm_ended=''
    return "$__pm_status"
}

__pm_after_typed() {
    __pm_pipes=("${__pm_seen[@]}")
    [[ -n $__pm_fresh ]] || __pm_left_nothing || __pm_drain
    IFS='' builtin read -r __pm_newest </proc/loadavg && __pm_newest=${__pm_newest##* } || :
    # Behind someone else's hook, $? is theirs; the last element of the array still gets ours.
    [[ -n $__pm_array && ${PROMPT_COMMAND-} != "$__pm_hook"* ]] || __pm_mark
}

# Runs after every other prompt hook.
__pm_last() {
    __pm_status=$?
    [[ -n $__pm_array ]] || __pm_status=-1
    [[ -n $__pm_marked ]] || __pm_mark
    __pm_marked=''
    __pm_describe
    [[ -t 9 && $__pm_can == *k ]] && builtin shopt -q promptvars &&
        builtin printf -v PS1 %s "$__pm_wrapped" && return
    # The prompt would not carry the mark to the terminal.
    [[ ${PS1-} != "$__pm_wrapped" ]] || PS1=$__pm_ps1
    __pm_mark_prompt
    [[ -n $__pm_installed ]] || __pm_install
}

__pm_mark_prompt() {
    builtin printf '\e]133;A;pm=%s.%s.%s;%s\a' "$__pm_token" "$((++__pm_seq))" "$$" "$__pm_can" >/dev/tty
}

# Works out what the next prompt is, and what its mark says that this shell can do.
__pm_describe() {
    __pm_can=$__pm_modern$__pm_fresh __pm_fresh=''
    [[ -o emacs || -o vi ]] || __pm_unedited=1
    [[ -n $__pm_unedited${BLE_VERSION-} || $__pm_misses -gt 1 ]] || __pm_can+=k
    [[ -n $__pm_wrapped && ${PS1-} == "$__pm_ps1" ]] || __pm_read_prompt
}

__pm_read_prompt() {
    __pm_ps1=${PS1-}
    __pm_ps1=${__pm_ps1//"$__pm_head"/}
    __pm_ps1=${__pm_ps1//"$__pm_tail"/}
    __pm_wrapped=$__pm_head$__pm_ps1$__pm_tail
    # readline erases only the prompt's last line, unless finding that cuts an expansion.
    __pm_prompt=${__pm_ps1##*\\n}
    __pm_prompt=${__pm_prompt##*$'\n'}
    local opened=${__pm_prompt//[^\(\{]/} closed=${__pm_prompt//[^\)\}]/} ticks=${__pm_prompt//[^\`]/}
    ((${#opened} == ${#closed} && ${#ticks} % 2 == 0)) || __pm_prompt='\$ '
}

# Puts the hooks back, whatever a command or a prompt framework has done to them.
__pm_install() {
    local stamp='$__pm_token.$__pm_seq.0'
    builtin shopt -q promptvars || stamp=$__pm_token.$__pm_seq.0
    PS0=${PS0-} PS2=${PS2-}
    PS0=${PS0//"${__pm_start-}"/} PS2=${PS2//"${__pm_more-}"/}
    __pm_start="\\e]133;C;pm=$stamp\\a" __pm_more="\\[\\e]133;P;k=s;pm=$stamp\\a\\]"
    PS0+=${__pm_modern:+$__pm_start}
    # When `eval` turns the line editor off, bash shows PS2 in place of its next prompt.
    [[ ! -o emacs && ! -o vi ]] || PS2=$__pm_more$PS2
    __pm_installed=''
    if ! __pm_surround_hooks 2>&-; then
        # Audited machines make PROMPT_COMMAND read-only. Then the prompt has to do it all.
        __pm_describe
        PS1=$__pm_wrapped HISTFILE=$__pm_history
    elif [[ $stamp == \$* ]]; then
        __pm_installed=${PROMPT_COMMAND[*]-}$PS0$PS2${HISTFILE-}$SHELLOPTS
    fi
}

# Makes one hook of ours the first, and the other the last.
__pm_surround_hooks() {
    local theirs=${PROMPT_COMMAND-} index last=99
    [[ $theirs == "$__pm_hook"* ]] || theirs=$__pm_hook${theirs:+$'\n'${theirs//"$__pm_hook"/:}}
    if [[ -z $__pm_array && $theirs != *"$__pm_last_hook" ]]; then
        theirs=${theirs//"$__pm_last_hook"/:}$'\n'$__pm_last_hook
    fi
    # bash 3.2 reports success for a read-only variable too.
    builtin printf -v PROMPT_COMMAND %s "$theirs" && [[ $PROMPT_COMMAND == "$theirs" ]] || return
    [[ -n $__pm_array ]] || return 0
    # Assigning to PROMPT_COMMAND replaces only the first element of an array.
    for index in "${!PROMPT_COMMAND[@]}"; do
        if [[ ${PROMPT_COMMAND[index]} == "$__pm_last_hook" ]]; then
            builtin unset "PROMPT_COMMAND[$index]"
        elif ((index >= last)); then
            last=$((index + 1))
        fi
    done
    PROMPT_COMMAND[last]=$__pm_last_hook
}

__pm_bind() {
    local keymap
    for keymap in emacs vi-insert vi-command; do
        builtin bind -m "$keymap" "$@"
    done 2>/dev/null
}

if [[ -n ${BLE_VERSION-} ]]; then
    : # ble.sh replaces readline, and takes every key for itself.
elif [[ -n $__pm_modern ]]; then
    __pm_bind '"\e[24;8~": "\e[9002~\e[9003~"' '"\e[9003~": accept-line' '"\e[9004~": accept-line'
    __pm_bind -x '"\e[9002~": __pm_key "$_"'
    __pm_bind -x '"\e[9005~": __pm_restore "$_"'
else
    # The draft goes to the kill ring, from which Ctrl-Y brings it back. Inside a macro, an old
    # readline takes any Escape for the end of vi's insert mode, so these keys start with Ctrl-X.
    __pm_bind '"\e[24;8~": "\C-x92\C-x93 eval \"$__pm\"\C-x94"' '"\C-x92": end-of-line' \
        '"\C-x93": unix-line-discard' '"\C-x94": accept-line'
    builtin bind -m vi-command '"\C-x92": vi-append-eol' 2>/dev/null
fi

if [[ -n $__pm_resume ]]; then
    builtin printf '\e[A\r\e[J\e]133;D;%s;pm=%s.%s.%s\a' "$__pm_resume" "$__pm_token" "$__pm_seq" "$__pm_resume_id" >/dev/tty
fi
__pm_install
__pm_installed=''
