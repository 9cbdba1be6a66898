#compdef sonde
# Tab completion for sonde in zsh.

_sonde() {
    local -a answer
    answer=("${(@f)$(${~words[1]} completion --suggest -- "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
    case $answer[1] in
    files)
        compset -P 1 '--*='
        _files
        ;;
    programs) _command_names -e ;;
    words)
        answer=("${(@)answer[2,-1]//:/\\:}")
        answer=("${(@)${(@)answer%$'\t'}/$'\t'/:}")
        _describe sonde answer
        ;;
    esac
}

# From a folder of $fpath, this file is the function's body.
if [[ $funcstack[1] == _sonde ]]; then
    _sonde "$@"
else
    compdef _sonde sonde
fi
