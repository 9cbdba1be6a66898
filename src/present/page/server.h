// Serves a profile's page on the loopback address, with the detail that a saved page lacks.
//
// Every path starts with a token that nobody can guess, so other users of the machine and other
// sites in the browser cannot read the profile.
#pragma once

#include "present/page/page.h"

struct page_server;

// Answers from a thread of its own, which has the profile to itself until the server is destroyed.
// It needs a selection and an annotator. Port 0 takes a free one.
MUST_USE struct error *page_server_create(struct page_source source, struct page_options options,
                                          uint16_t port, struct page_server **server);
// The same for a recording that is still being written. Its page follows the last seconds, and
// leads to a snapshot of the whole.
MUST_USE struct error *page_server_create_live(const char *path, struct page_options options,
                                               uint16_t port, struct page_server **server);
void page_server_destroy(struct page_server *server);
DEFINE_DESTROYER(page_server)

const char *page_server_url(const struct page_server *server);
uint16_t page_server_port(const struct page_server *server);
