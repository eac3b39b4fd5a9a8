# shellcheck shell=sh
# A login shell runs this before a program terminal's command. The profile may have reset PATH:
# the caller's comes first again, followed by whatever the profile added.
__pm_rest=$PATH: PATH=$PAIRMUX_OWN_PATH
while [ -n "$__pm_rest" ]; do
    case :$PATH: in
    *":${__pm_rest%%:*}:"*) ;;
    *) [ -z "${__pm_rest%%:*}" ] || PATH=$PATH:${__pm_rest%%:*} ;;
    esac
    __pm_rest=${__pm_rest#*:}
done
unset __pm_rest PAIRMUX_OWN_PATH
# With a trap, this shell outlasts a program that cleans up after TERM, and so does the terminal.
trap 'exit 143' TERM
