# Completion for PowerShell: run this file from your $PROFILE, with a dot before its path.
# The program knows the words; see src/cli/completion.h.
Register-ArgumentCompleter -Native -CommandName tracelode, tracelode.exe -ScriptBlock {
    param($word, $command, $cursor)
    $program = $command.GetCommandName()
    $earlier = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $answer = @(& $program "--complete=$word" @earlier)
    # Without any result, PowerShell offers files.
    if ($answer[0] -ne 'words') { return }
    $answer | Select-Object -Skip 1 | ForEach-Object {
        $text, $meaning = $_ -split "`t"
        [System.Management.Automation.CompletionResult]::new($text, $text, 'ParameterValue', "$meaning ")
    }
}
