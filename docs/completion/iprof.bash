# Bash completion for iprof-top, iprof-report and iprof-server.
# shellcheck shell=bash

# Takes compgen's arguments.
_iprof_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_iprof_files() {
    compopt -o filenames 2>/dev/null
    _iprof_offer "$@"
}

# The first two columns of that section of the program's help.
_iprof_measures() {
    "$1" --help 2>/dev/null | sed -n '/^Measures/,/^$/s/^  \([a-z_ ]*\).*/\1/p'
}

# Completes the command after --, and fails where there is no -- before the cursor.
_iprof_command() {
    local index
    for ((index = 1; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((index + 1))
        elif ((index + 1 == COMP_CWORD)); then
            _iprof_files -c -- "$1"
        else
            _iprof_files -f -- "$1"
        fi
        return 0
    done
    return 1
}

_iprof() {
    local program=${1##*/} word=$2 option=$3
    COMPREPLY=()
    _iprof_command "$word" && return

    # Bash splits --sort=hier into three words.
    if [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    word=${word#=}

    local options='--help --version'
    local viewer='--connect --record --allocs --locks --functions --process --channel --sort --columns --min-self --min-hier
        --smoothing --frame --from --to --callgraph --slowest --diff'
    case $program in
    iprof-server) options+=' --listen --memory --record --record-max --metrics' ;;
    iprof-top) options+=" $viewer --frame-budget --no-mouse" ;;
    iprof-report) options+=" $viewer --base-from --base-to --against --runs --budget --format --output" ;;
    esac

    case $option in
    --sort | --columns)
        _iprof_offer -P "${word%"${word##*,}"}" -W "$(_iprof_measures "$1")" -- "${word##*,}"
        ;;
    --smoothing) _iprof_offer -W '0 1 2' -- "$word" ;;
    --frame) _iprof_offer -W worst -- "$word" ;;
    --functions) _iprof_offer -W 'auto none' -- "$word" ;;
    --process) _iprof_offer -W all -- "$word" ;;
    --format) _iprof_offer -W 'text tree csv frames json folded pprof trace recording' -- "$word" ;;
    --record | --diff | --against | --output | -o)
        if [[ $program == iprof-server ]]; then
            _iprof_files -d -- "$word"
        else
            _iprof_files -f -- "$word"
        fi
        ;;
    --connect | --channel | --min-self | --min-hier | --callgraph | --slowest | --budget | --frame-budget | --runs) ;;
    --from | --to | --base-from | --base-to) ;;
    --listen | --memory | --record-max | --metrics) ;;
    *)
        if [[ $word == -* || $program == iprof-server ]]; then
            _iprof_offer -W "$options" -- "$word"
        else
            _iprof_files -f -- "$word"
        fi
        ;;
    esac
}

complete -F _iprof iprof-top iprof-report iprof-server
