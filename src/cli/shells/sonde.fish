# Tab completion for sonde in fish.

function __sonde_suggest
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    $program completion --suggest -- $words[2..] "$typed" 2>/dev/null
end

function __sonde_wants
    contains -- $argv[1] (__sonde_suggest)
end

complete -c sonde -f -a '(__sonde_suggest | tail -n +2)'
complete -c sonde -n '__sonde_wants files' -F
complete -c sonde -n '__sonde_wants programs' -a '(__fish_complete_command)'
