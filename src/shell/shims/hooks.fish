# pairmux's hooks for fish 3 and 4. The file that holds them first sets __pm_token, __pm_seq,
# __pm_file, __pm_receipt, __pm_program, __pm_history, __pm_resume and __pm_resume_id.

set -g __pm_id 0
set -g __pm_begun 0
set -g __pm_fresh n
set -g __pm_draft
set -g __pm_pipes 0
set -q __pm_taken; or set -g __pm_taken 0

# The command file calls this. A key that arrives twice must not run its command twice.
function __pm_take
    if test $argv[1] -gt $__pm_taken
        set -g __pm_taken $argv[1]
        set -g __pm_id $argv[1]
        set -g __pm_shown $argv[2]
        set -g __pm_command $argv[3]
        set -g __pm_newest "$argv[4]"
        set -g __pm_kept
        __pm_write_receipt $argv[1]
        # Only a pipeline can set $pipestatus, so the last one is acted out again.
        if set -q __pm_pipes[2]; and string match -q -- '*pipestatus*' $argv[3]
            set -g __pm_command (string join '|' '__pm_return '$__pm_pipes)"; $argv[3]"
        end
        test -z "$argv[5]"; or set -g __pm_command $__pm_command\n__pm_keep
    end
end

function __pm_return
    return $argv[1]
end

# Runs straight after the command, inside its `eval`, and keeps what that would overwrite.
function __pm_keep
    set -g __pm_kept $status $pipestatus
    return $__pm_kept[1]
end

function __pm_write_receipt
    test -w $__pm_receipt; and builtin printf '%-47s\n' "$argv" 2>/dev/null >>$__pm_receipt
end

# Whether no process that has started since __pm_newest can still print here, as tee may.
function __pm_left_nothing
    test -n "$__pm_newest"; and read -l -d ' ' a b c d pid </proc/loadavg; or return 1
    test $pid -ge $__pm_newest -a $pid -lt (math $__pm_newest + 50); or return 1
    while test $pid -gt $__pm_newest
        for fd in /proc/$pid/fd/{1,2}
            test -c $fd; and test (builtin realpath $fd 2>/dev/null; or echo gone) = (builtin realpath /proc/$fish_pid/fd/0); and return 1
        end
        set pid (math $pid - 1)
    end
    return 0
end

function __pm_drain
    __pm_left_nothing; or not test -x $__pm_program; and return
    set -l printed ($__pm_program __drain $__pm_token $fish_pid "$__pm_newest")
end

function __pm_key
    source $__pm_file
    test $__pm_id -ne 0; or return 0
    set -l draft (commandline | string collect)
    if test -n "$draft"
        set -g __pm_draft $draft
        set -g __pm_erase '\e[A\r\e[J> '
    else
        # Saves the cursor where the prompt ends, after making sure that Enter will not scroll.
        builtin printf '\eD\eD\eM\eM\e7' >/dev/tty
        set -g __pm_erase '\e8\e[J'
    end
    commandline -r ' eval $__pm_command; __pm_end'
    commandline -f execute
end

function __pm_begin --on-event fish_preexec
    set -g __pm_seq (math $__pm_seq + 1)
    set -g __pm_begun $__pm_id
    set -e __pm_prompting
    if test $__pm_id -ne 0
        builtin printf $__pm_erase'%s\n' $__pm_shown >/dev/tty
    else if test -r /proc/loadavg
        read -l -d ' ' a b c d pid </proc/loadavg
        set -g __pm_newest $pid
    end
    builtin printf '\e]133;C;pm=%s.%s.%s\a' $__pm_token $__pm_seq $__pm_id >/dev/tty
end

function __pm_end
    set -l code $status
    set -g __pm_pipes $__pm_kept[2..]
    __pm_drain
    __pm_write_receipt $__pm_id $code $__pm_seq
    builtin printf '\e]133;D;%s;pm=%s.%s.%s\a' $code $__pm_token $__pm_seq $__pm_id >/dev/tty
    set -g __pm_id 0
    set -g __pm_command
    return $code
end

# This also runs after `exit`, which is no end of ours: if our command did not get as far as
# __pm_end, only a prompt shows that the shell lives on.
function __pm_after --on-event fish_postexec
    set -l last $status $pipestatus
    set -g __pm_status $last[1]
    # fish 3 takes the draft back only here, and fish 4 only at the prompt.
    set -q __pm_draft[1]; and commandline -r -- $__pm_draft
    if test $__pm_begun -eq 0
        set -g __pm_pipes $last[2..]
        __pm_drain
        builtin printf '\e]133;D;%s;pm=%s.%s.0\a' $__pm_status $__pm_token $__pm_seq >/dev/tty
    end
end

function __pm_prompt --on-event fish_prompt
    if test $__pm_begun -ne 0 -a $__pm_id -ne 0
        builtin printf '\e]133;D;%s;pm=%s.%s.%s\a' $__pm_status $__pm_token $__pm_seq $__pm_id >/dev/tty
    end
    set -g __pm_id 0
    set -g __pm_begun 0
    set -g __pm_seq (math $__pm_seq + 1)
    # History is read, for suggestions, and never written.
    set -g fish_private_mode 1
    __pm_bind
    builtin printf '\e]133;A;pm=%s.%s.%s;ks%s\a' $__pm_token $__pm_seq $fish_pid "$__pm_fresh" >/dev/tty
    set -g __pm_fresh
    set -g __pm_prompting
    if set -q __pm_draft[1]
        commandline -r -- $__pm_draft
        set -g __pm_draft
    end
end

# fish has no event for the start of its line editor, so the prompt's mark comes early. This takes
# it back if a later hook, or the prompt itself, asks a question.
function __pm_asks --on-event fish_read
    set -q __pm_prompting; or return 0
    builtin printf '\e]133;D;0;pm=%s.%s.0\a' $__pm_token $__pm_seq >/dev/tty
end

function __pm_bind
    for mode in default insert visual replace
        bind -M $mode $__pm_trigger __pm_key
    end
end

# fish 4 decodes keys before it looks them up, so it needs one that exists.
set -g __pm_trigger \e\[24\;8~
string match -q '3.*' $version; or set -g __pm_trigger ctrl-alt-shift-f12
if test -n "$__pm_resume"
    builtin printf '\e[A\r\e[J\e]133;D;%s;pm=%s.%s.%s\a' $__pm_resume $__pm_token $__pm_seq $__pm_resume_id >/dev/tty
end
