#!/bin/sh
# Stands in for tmux while a server of pairmux's reads the user's tmux.conf, and for whatever that
# leaves running. A plug-in may read, bind keys and set options. Its other calls do nothing.

own=${0%/*}:
case $PATH in *"$own"*) PATH=${PATH%%"$own"*}${PATH#*"$own"} ;; esac

is_allowed() {
    expected=name
    for word; do
        case $word in
        # The status line would run the first as a command. The others replace the user's saved
        # sessions with this server's, or restore them here.
        *'#('* | *resurrect*/save.sh* | *resurrect*/restore.sh*) return 1 ;;
        esac
        case $expected:$word in
        value:*) expected=name ;;
        name:-[LSTf]) expected=value ;;
        name:-*) ;;
        name:set-hook) return 1 ;;
        name:bind* | name:unbind* | name:set* | name:source* | name:if*) expected=argument ;;
        name:show* | name:list* | name:ls* | name:has* | name:start*) expected=argument ;;
        name:display | name:display-m* | name:display\;) expected=argument ;;
        name:*) return 1 ;;
        esac
        case $word in *\\\;) ;; *\;) expected=name ;; esac
    done
}

if [ -z "${PAIRMUX_STARTING-}" ] || is_allowed "$@"; then
    exec "$(command -v tmux)" "$@"
fi
