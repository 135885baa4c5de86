# shellcheck shell=bash
# Completion for bash. The program knows the words; see src/cli/completion.h.
_tracelode() {
  local word=${COMP_WORDS[COMP_CWORD]} answer
  mapfile -t answer < <("${1/#\~/$HOME}" "--complete=$word" "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
  COMPREPLY=()
  if [[ ${answer[0]:-} == words ]]; then
    answer=("${answer[@]:1}")
    COMPREPLY=("${answer[@]%%$'\t'*}")
    return
  fi
  if [[ ${answer[0]:-} == command && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
  fi
  compopt -o default
}
complete -F _tracelode tracelode
