// Gets an address in front of the user.
#pragma once

#include "base/error.h"

// Whether a browser could open here: there is a display, or $BROWSER names a program.
bool browser_is_at_hand(void);

// Starts $BROWSER, or else xdg-open. Command lines are public, so the browser is given a private
// file that leads on to the address. The caller removes `*launcher` and frees it.
MUST_USE struct error *browser_open(const char *url, char **launcher);

// The command that makes this machine's port appear on the user's own. The caller frees it.
char *browser_tunnel_command(uint16_t port);
