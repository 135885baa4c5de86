#compdef tracelode
# Completion for zsh. The program knows the words; see src/cli/completion.h.
local -a answer choices
answer=("${(@f)$(${~words[1]} "--complete=${words[CURRENT]}" "${(@)words[2,CURRENT-1]}" 2>/dev/null)}")
case ${answer[1]} in
  words)
    choices=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
    _describe tracelode choices
    ;;
  command) _alternative 'commands:command:_command_names -e' 'files:file:_files' ;;
  *)
    compset -P '--*='
    _files
    ;;
esac
