#pragma once

// NULL for a shell that has none.
const char *completion_script(const char *shell);
