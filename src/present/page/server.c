#include "present/page/server.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/random.h>

#include "base/library.h"
#include "base/text.h"
#include "present/page/live.h"
#include "present/page/packing.h"

#define HTTP_FUNCTIONS(X)                                                                          \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header) X(MHD_queue_response) X(MHD_destroy_response)
DEFINE_LIBRARY(http, "libmicrohttpd.so.12", "libmicrohttpd12", HTTP_FUNCTIONS);

#define TOKEN_BYTES 16
#define IDLE_SECONDS 60
#define HTML "text/html; charset=utf-8"

static const struct page_options following = {PAGE_USUAL_DETAIL / 16, .is_served = true,
                                              PAGE_FOLLOWING};

struct page_server {
    struct page_source source;
    struct page_options options;
    struct study study; // made when the first annotation is asked for
    struct output page;
    char *live_path; // of a recording that grows, or NULL; `source` is then that of `snapshot`
    int live_fd;
    struct live_state snapshot;
    struct buffer root; // "/TOKEN/"
    char *url;
    uint16_t port;
    struct MHD_Daemon *daemon;
};

static const char *const usual_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct bytes body)
{
    struct MHD_Response *response =
        http.MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    http.MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < ARRAY_LENGTH(usual_headers); i++)
        http.MHD_add_response_header(response, usual_headers[i][0], usual_headers[i][1]);
    enum MHD_Result result = http.MHD_queue_response(connection, status, response);
    http.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return respond(connection, status, "text/plain; charset=utf-8",
                   (struct bytes){(const uint8_t *)why, strlen(why)});
}

static struct error *read_argument(struct MHD_Connection *connection, const char *name,
                                   uint64_t *value)
{
    const char *text = http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    char *end = NULL;
    *value = text ? strtoull(text, &end, 10) : 0;
    if (end == text || *end || *value > INT64_MAX)
        return error_create("'%s' must be a whole number", name);
    return NULL;
}

static struct error *read_range(struct MHD_Connection *connection, struct time_range *range)
{
    TRY(read_argument(connection, "from", &range->start));
    TRY(read_argument(connection, "until", &range->end));
    return range->start < range->end ? NULL : error_create("'from' must be less than 'until'");
}

static struct error *answer_part(struct page_server *server, struct MHD_Connection *connection,
                                 struct packet *packet)
{
    struct time_range part;
    TRY(read_range(connection, &part));
    return pack_profile(packet, server->source, server->options, &part);
}

static struct error *answer_spans(struct page_server *server, struct MHD_Connection *connection,
                                  struct packet *packet)
{
    struct time_range window;
    TRY(read_range(connection, &window));
    return pack_spans_of_window(packet, server->source, server->options, window);
}

static struct error *load_latest(const struct page_server *server, struct live_state *latest)
{
    if (!server->live_path)
        return error_create("this recording is not followed; see `sonde view --live`");
    TRY(live_state_load(latest, server->live_fd, server->live_path));
    live_state_keep_latest(latest);
    return NULL;
}

static struct error *answer_latest(struct page_server *server, struct MHD_Connection *connection,
                                   struct packet *packet)
{
    CLEANUP(live_state_deinit) struct live_state latest = {0};
    TRY(load_latest(server, &latest));
    return pack_profile(packet, latest.source, following, NULL);
}

static struct error *write_following_page(struct page_server *server, struct output *page)
{
    CLEANUP(live_state_deinit) struct live_state latest = {0};
    TRY(load_latest(server, &latest));
    return page_write(page, latest.source, following);
}

static struct error *take_snapshot(struct page_server *server)
{
    study_deinit(&server->study);
    server->study = (struct study){0};
    TRY(live_state_load(&server->snapshot, server->live_fd, server->live_path));
    server->source = server->snapshot.source;
    return NULL;
}

static struct error *write_snapshot_page(struct page_server *server, struct output *page)
{
    TRY(take_snapshot(server));
    return page_write(page, server->source, server->options);
}

static enum MHD_Result send_new_page(struct page_server *server, struct MHD_Connection *connection,
                                     struct error *(*write)(struct page_server *, struct output *))
{
    CLEANUP(output_deinit) struct output page;
    output_init(&page, -1);
    OWNED(error) *error = write(server, &page);
    return error ? refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, error->message)
                 : respond(connection, MHD_HTTP_OK, HTML, buffer_bytes(&page.text));
}

static struct error *answer_annotation(struct page_server *server,
                                       struct MHD_Connection *connection, struct packet *packet)
{
    uint64_t function;
    TRY(read_argument(connection, "function", &function));
    if (function >= server->source.profile->functions.count)
        return error_create("there is no such function");
    if (!server->study.profile)
        TRY(study_init(&server->study, server->source.profile, server->source.selection));
    pack_annotation(packet, "annotation", server->options.annotator, &server->study, function);
    return NULL;
}

static const struct route {
    const char *path;
    struct error *(*answer)(struct page_server *server, struct MHD_Connection *connection,
                            struct packet *packet);
} routes[] = {
    {"part", answer_part},
    {"spans", answer_spans},
    {"latest", answer_latest},
    {"annotation", answer_annotation},
};

static enum MHD_Result follow(const struct route *route, struct page_server *server,
                              struct MHD_Connection *connection)
{
    CLEANUP(packet_deinit) struct packet packet;
    packet_init(&packet);
    OWNED(error) *error = route->answer(server, connection, &packet);
    if (error)
        return refuse(connection, MHD_HTTP_BAD_REQUEST, error->message);
    CLEANUP(buffer_deinit) struct buffer body = {0};
    packet_finish(&packet, &body);
    return respond(connection, MHD_HTTP_OK, "application/octet-stream", buffer_bytes(&body));
}

// A site whose name was made to lead here still sends that name. Any port will do: tunnels vary.
static bool is_addressed_to_loopback(struct MHD_Connection *connection)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    const char *host = http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    for (size_t i = 0; host && i < ARRAY_LENGTH(names); i++) {
        size_t length = strlen(names[i]);
        if (text_starts_with(host, names[i]) && (!host[length] || host[length] == ':'))
            return true;
    }
    return false;
}

// It takes as long wherever a guess goes wrong.
static bool has_token(const struct page_server *server, const char *path)
{
    if (strlen(path) < server->root.count)
        return false;
    uint8_t differences = 0;
    for (size_t i = 0; i < server->root.count; i++)
        differences |= server->root.items[i] ^ (uint8_t)path[i];
    return !differences;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter)
                              void **request)
{
    struct page_server *server = context;
    if (!is_addressed_to_loopback(connection) || !has_token(server, path))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "open the address that sonde view printed");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "the profile can only be read");
    path += server->root.count;
    if (server->live_path && (!*path || strcmp(path, "snapshot") == 0))
        return send_new_page(server, connection,
                             *path ? write_snapshot_page : write_following_page);
    if (!*path)
        return respond(connection, MHD_HTTP_OK, HTML, buffer_bytes(&server->page.text));
    for (size_t i = 0; i < ARRAY_LENGTH(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return follow(&routes[i], server, connection);
    return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such page");
}

static struct error *make_token(struct buffer *root)
{
    uint8_t bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0)
        return error_from_errno("cannot make a secret for the page's address");
    buffer_add_byte(root, '/');
    for (size_t i = 0; i < sizeof bytes; i++)
        buffer_format(root, "%02x", bytes[i]);
    buffer_add_byte(root, '/');
    return NULL;
}

static struct error *listen_on_loopback(int fd, uint16_t *port)
{
    struct sockaddr_in address = {AF_INET, htons(*port), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return error_advise(error_from_errno("cannot listen on 127.0.0.1:%u", *port),
                            "choose another --port, or save the page with -o");
    *port = ntohs(address.sin_port);
    return NULL;
}

static struct page_server *new_server(struct page_source source, struct page_options options,
                                      uint16_t port)
{
    struct page_server *server = NEW(struct page_server);
    *server = (struct page_server){source, options, .live_fd = -1, .port = port};
    server->options.is_served = true;
    output_init(&server->page, -1);
    return server;
}

static struct error *start(struct page_server *server)
{
    TRY(error_advise(http_load(), "or save the page with -o"));
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    TRY(listen_on_loopback(fd, &server->port));
    TRY(make_token(&server->root));
    if (!server->live_path)
        TRY(page_write(&server->page, server->source, server->options));
    server->url =
        string_format("http://127.0.0.1:%u%s", server->port, buffer_string(&server->root));
    server->daemon = http.MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, handle, server, MHD_OPTION_LISTEN_SOCKET,
        take_fd(&fd), MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    return server->daemon ? NULL : error_from_errno("cannot start the web server");
}

struct error *page_server_create(struct page_source source, struct page_options options,
                                 uint16_t port, struct page_server **created)
{
    OWNED(page_server) *server = new_server(source, options, port);
    TRY(start(server));
    *created = TAKE(server);
    return NULL;
}

struct error *page_server_create_live(const char *path, struct page_options options, uint16_t port,
                                      struct page_server **created)
{
    options.live = PAGE_SNAPSHOT;
    OWNED(page_server) *server = new_server((struct page_source){0}, options, port);
    server->live_path = string_copy(path);
    if ((server->live_fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_from_errno("cannot open %s", path);
    TRY(take_snapshot(server));
    TRY(start(server));
    *created = TAKE(server);
    return NULL;
}

void page_server_destroy(struct page_server *server)
{
    if (!server)
        return;
    if (server->daemon)
        http.MHD_stop_daemon(server->daemon);
    study_deinit(&server->study);
    live_state_deinit(&server->snapshot);
    close_at(&server->live_fd);
    free(server->live_path);
    output_deinit(&server->page);
    buffer_deinit(&server->root);
    free(server->url);
    free(server);
}

const char *page_server_url(const struct page_server *server)
{
    return server->url;
}

uint16_t page_server_port(const struct page_server *server)
{
    return server->port;
}
