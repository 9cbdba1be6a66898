// Shows a text on the whole screen, such as help, until a key that does not scroll it is pressed.
#pragma once

void pager_show(const char *title, const char *text);
