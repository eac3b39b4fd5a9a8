# pairmux's hooks for zsh. The file that holds them first sets __pm_token, __pm_seq, __pm_file,
# __pm_receipt, __pm_program, __pm_history, __pm_resume and __pm_resume_id.

typeset -g __pm_id=0 __pm_taken=${__pm_taken:-0} __pm_fresh=n __pm_ended= __pm_draft=
typeset -g __pm_status=0 __pm_shown= __pm_command= __pm_more= __pm_eol= __pm_wake=${__pm_wake-}
typeset -g __pm_arg= __pm_kept= __pm_newest=
typeset -ga __pm_pipes=(0)
# Braces keep a line out of the trace, but they also empty $_.
typeset -g __pm_suffix= __pm_untraced=$'\n{ __pm_keep; } 2>/dev/null'
# `always` also runs after Ctrl-C, and `&& :` lets a failing status pass under `set -e`.
# A function cannot turn tracing off for its caller, so the line does that.
typeset -g __pm_line=' { [[ ! -o xtrace ]] || { set +x; __pm_suffix=${__pm_suffix:+$__pm_untraced}; __pm_command="set -x; $__pm_command"; }; __pm_begin && :; } 2>/dev/null; { \builtin eval -- "$__pm_command$__pm_suffix"; } always { { __pm_end $__pm_id $__pm_seq; } 2>/dev/null; }; { __pm_return "$__pm_arg" && : "$_"; } 2>/dev/null'
# What is typed, as `eval "$__pm"`, when the line editor is off.
typeset -g __pm='{ __pm_status=$?; __pm_load && print -rn -- $'\''\e[A\r\e[K$ '\''"$__pm_shown"$'\''\n'\''; } >/dev/tty 2>&-;'$__pm_line' || [[ -o errexit ]] || __pm_return'

# The command file calls this. A key that arrives twice must not run its command twice.
__pm_take() {
    if (( $1 > __pm_taken )); then
        __pm_taken=$1 __pm_id=$1 __pm_shown=$2 __pm_command=$3 __pm_newest=${4-} __pm_kept=
        typeset -g +x __pm_command
        builtin printf '%-47s\n' $1 1<>$__pm_receipt
        [[ $3 != *('$_'|'${_'|pipestatus)* ]] || __pm_recall
        __pm_suffix=${5:+$'\n__pm_keep "$_"'}
        [[ $3 != *(set -|setopt|source|. )* ]] || __pm_suffix=${5:+$__pm_untraced}
    fi 2>/dev/null
}

# Starts the command with code that gives $_ and $pipestatus their values back, which `eval` loses.
__pm_recall() {
    local recall='__pm_return "$__pm_arg"' both=' && : "$_"'
    if [[ $#__pm_pipes -gt 1 && $__pm_command == *pipestatus* ]]; then
        recall=${(j:|:)${:-'(exit '${^__pm_pipes}')'}}
        (( __pm_status )) || both=
    fi
    __pm_command="$recall$both; $__pm_command"
}

__pm_return() {
    return $__pm_status
}

# Runs straight after the command, inside its `eval`, and keeps what that would overwrite.
__pm_keep() {
    __pm_kept=$? __pm_pipes=("${pipestatus[@]}") __pm_arg=${1-}
}

__pm_load() {
    emulate -L zsh -o no_aliases -o no_xtrace
    __pm_command= __pm_suffix=
    builtin . $__pm_file
    (( __pm_id ))
}

# Draws the command as if it had been typed, then accepts another line in its place. With a key
# still waiting to be read, the editor does not draw again.
__pm_key() {
    emulate -L zsh -o no_xtrace
    [[ $CONTEXT == start ]] && __pm_load || return 0
    __pm_draft+=$BUFFER
    BUFFER=$__pm_shown POSTDISPLAY= CURSOR=$#__pm_shown
    region_highlight=()
    # A theme may draw the accepted line again. It does so now, and is then kept from seeing ours.
    if zle -l zle-line-finish; then
        zle zle-line-finish
        zle -A zle-line-finish __pm_their_finish
        zle -D zle-line-finish
    fi
    zle -R
    zle -I
    # The numbers are written out, because a command may load old values of our variables.
    BUFFER=${__pm_line/'$__pm_id $__pm_seq'/$__pm_id $(( __pm_seq + 1 ))}
    zle -U $'\e[9002~'
    zle .accept-line
}

__pm_return_finish() {
    zle -l __pm_their_finish || return 0
    zle -A __pm_their_finish zle-line-finish
    zle -D __pm_their_finish
}

# That waiting key, which the next prompt reads.
__pm_restore() {
    if [[ $CONTEXT == start && -n $__pm_draft ]]; then
        LBUFFER+=$__pm_draft __pm_draft=
    fi
}

__pm_begin() {
    __pm_return_finish
    builtin printf '\e]133;C;pm=%s.%s.%s\a' $__pm_token $(( ++__pm_seq )) $__pm_id >/dev/tty
    builtin print -rs -- "$__pm_shown"
    return $__pm_status
}

__pm_end() {
    __pm_status=${__pm_kept:-$?} __pm_id=$1 __pm_seq=$2 __pm_ended=1
    (( ${TRY_BLOCK_INTERRUPT:-0} <= 0 )) || __pm_status=130
    emulate -L zsh
    (( __pm_taken >= __pm_id )) || __pm_taken=$__pm_id
    __pm_left_nothing || : "$($__pm_program __drain $__pm_token $$ "$__pm_newest")"
    __pm_mark
    __pm_install
}

# Whether no process that has started since __pm_newest can still print here, as tee may.
__pm_left_nothing() {
    [[ -t 1 && -n $__pm_newest ]] || return
    local pid=${"$(</proc/loadavg)"##* }
    (( pid >= __pm_newest && pid < __pm_newest + 200 )) || return
    for (( ; pid > __pm_newest; pid-- )); do
        [[ ! /proc/$pid/fd/1 -ef /proc/$$/fd/1 && ! /proc/$pid/fd/2 -ef /proc/$$/fd/1 ]] || return
    done
}

__pm_mark() {
    (( ! __pm_id )) || builtin printf '%-47s\n' "$__pm_id $__pm_status $__pm_seq" 1<>$__pm_receipt
    builtin printf '\e]133;D;%s;pm=%s.%s.%s\a' $__pm_status $__pm_token $__pm_seq $__pm_id >/dev/tty
    __pm_id=0 __pm_command= __pm_kept=
} 2>/dev/null

__pm_preexec() {
    emulate -L zsh -o no_xtrace
    __pm_disarm
    (( __pm_id )) && return
    [[ $1 == ' eval "$__pm"' ]] && return
    builtin printf '\e]133;C;pm=%s.%s.0\a' $__pm_token $(( ++__pm_seq )) >/dev/tty
    # zsh marks an unfinished last line before any hook runs, so the end has to be marked there.
    local end=$'%{\e]133;D;%?;pm='$__pm_token.$__pm_seq$'.0\a%}'
    PROMPT_EOL_MARK=$end${${PROMPT_EOL_MARK-'%B%S%#%s%b'}//"$__pm_eol"/}
    __pm_eol=$end
}

__pm_see() {
    __pm_status=$? __pm_seen=("${pipestatus[@]}") __pm_arg=$1
}

__pm_precmd() {
    __pm_see "$_"
    [[ ! -o zle ]] || __pm_arm
    emulate -L zsh -o no_xtrace
    if [[ -z $__pm_ended ]]; then
        __pm_pipes=($__pm_seen)
        __pm_mark
        __pm_return_finish
        __pm_install
    fi
    __pm_ended= HISTFILE=$__pm_history
}

# Runs after every other prompt hook, any of which may have reset the key bindings.
__pm_last() {
    __pm_bind
    if [[ -o zle ]]; then __pm_arm; else __pm_prompt s; fi
}

# The line editor calls __pm_ready as soon as it waits for a key, since /dev/null is always readable.
__pm_arm() {
    emulate -L zsh -o no_xtrace
    [[ -z $__pm_wake ]] || return 0
    exec {__pm_wake}</dev/null
    zle -Fw $__pm_wake __pm_ready
}

__pm_disarm() {
    [[ -n $__pm_wake ]] || return 0
    zle -F $__pm_wake 2>/dev/null && exec {__pm_wake}<&-
    __pm_wake=
}

__pm_ready() {
    emulate -L zsh -o no_xtrace
    __pm_disarm
    # Under `vared`, or inside another widget, the key that the editor waits for is an answer.
    [[ $CONTEXT == start && $#funcstack == 1 ]] || return 0
    # Some plug-ins put off their work until the first prompt.
    [[ -z $__pm_fresh ]] || __pm_bind
    __pm_prompt esk
}

__pm_prompt() {
    emulate -L zsh -o no_xtrace
    builtin printf '\e]133;A;pm=%s.%s.%s;%s\a' $__pm_token $(( ++__pm_seq )) $$ $1$__pm_fresh >/dev/tty
    local more=$'%{\e]133;P;k=s;pm='$__pm_token.$__pm_seq$'.0\a%}'
    PS2=$more${PS2//"$__pm_more"/}
    __pm_more=$more __pm_fresh=
}

__pm_addhistory() {
    emulate -L zsh -o no_xtrace
    [[ $1 != *'"$__pm'* ]]
}

# Puts the hooks back, whatever a command or a plugin has done to them.
__pm_install() {
    emulate -L zsh
    precmd_functions=(__pm_precmd ${precmd_functions:#__pm_(precmd|last)} __pm_last)
    preexec_functions=(${preexec_functions:#__pm_preexec} __pm_preexec)
    zshaddhistory_functions=(__pm_addhistory ${zshaddhistory_functions:#__pm_addhistory})
}

__pm_bind() {
    emulate -L zsh -o no_xtrace
    local keymap
    for keymap in main emacs viins vicmd; do
        bindkey -M $keymap '\e[24;8~' __pm_key '\e[9002~' __pm_restore
    done
}

zle -N __pm_key
zle -N __pm_restore
zle -N __pm_ready
if [[ -n $__pm_resume ]]; then
    builtin printf '\e[A\r\e[J\e]133;D;%s;pm=%s.%s.%s\a' $__pm_resume $__pm_token $__pm_seq $__pm_resume_id >/dev/tty
fi
__pm_install
