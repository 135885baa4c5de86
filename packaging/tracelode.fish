# Completion for fish. The program knows the words; see src/cli/completion.h.
function __tracelode_complete
    set -l earlier (commandline --current-process --tokenize --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l answer ($earlier[1] "--complete=$word" $earlier[2..] 2>/dev/null)
    switch "$answer[1]"
        case words
            string join \n -- $answer[2..]
        case command
            complete --do-complete="$word"
        case '*'
            __fish_complete_path "$word"
    end
end
complete --command tracelode --no-files --arguments '(__tracelode_complete)'
