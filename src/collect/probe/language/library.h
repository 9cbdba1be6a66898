#pragma once

// The text of library.d.
const char *library_text(void);
