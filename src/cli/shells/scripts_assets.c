#include "cli/shells/scripts.h"

#include <string.h>

#include "base/embed.h"

EMBED(bash_completion, "src/cli/shells/sonde.bash");
EMBED(zsh_completion, "src/cli/shells/sonde.zsh");
EMBED(fish_completion, "src/cli/shells/sonde.fish");

const char *completion_script(const char *shell)
{
    return strcmp(shell, "bash") == 0   ? bash_completion
           : strcmp(shell, "zsh") == 0  ? zsh_completion
           : strcmp(shell, "fish") == 0 ? fish_completion
                                        : NULL;
}
