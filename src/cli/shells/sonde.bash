# Tab completion for sonde in bash.

_sonde() {
    # Bash also breaks words at = and :, so join those that had no space between them.
    local line=" ${COMP_LINE:0:COMP_POINT}" words=() piece
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ $line == [[:space:]]* ]] && words+=("")
        line=${line#"${line%%[![:space:]]*}"}
        words[-1]+=${line:0:${#piece}}
        line=${line:${#piece}}
    done

    local answer
    mapfile -t answer < <("${1/#\~/$HOME}" completion --suggest -- "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]} in
    files) compopt -o default ;;
    programs)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
        ;;
    words)
        for line in "${answer[@]:1}"; do
            line=${line%%$'\t'*}
            COMPREPLY+=("${line#"${words[-1]%"$2"}"}")
        done
        ;;
    esac
}

complete -F _sonde sonde
