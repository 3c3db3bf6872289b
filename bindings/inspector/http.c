// HTTP, through libmicrohttpd with no threads and sockets that never block. Nothing reaches a route or a file of the
// page until its Host, Origin, token and size have passed `admit`.
#include "inspector_files.h"
#include "request.h"

#include <microhttpd.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef _WIN32
#include <netinet/in.h>
#endif

enum { MAX_BODY = 256 << 10, MAX_HEAD = 32 << 10, MAX_CONNECTIONS = 64, IDLE_SECONDS = 10 };

// A body on its way in.
typedef struct upload {
    tide_bytes body;
    size_t received;
} upload;

static const char *const safety_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"}, // the address holds the token
    {"X-Content-Type-Options", "nosniff"},
};

static enum MHD_Result send_bytes(struct MHD_Connection *connection, ti_code code, const char *type, const void *data,
                                  size_t length) {
    struct MHD_Response *response = MHD_create_response_from_buffer(length, (void *)data, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    enum MHD_Result result = MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; result == MHD_YES && i < sizeof safety_headers / sizeof *safety_headers; i++)
        result = MHD_add_response_header(response, safety_headers[i][0], safety_headers[i][1]);
    if (result == MHD_YES) result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, ti_request *request) {
    tide_json *reply = &request->reply;
    if (reply->failed) ti_refuse(request, TI_NO_MEMORY, "out of memory writing the reply");
    if (request->code != TI_OK) {
        reply->text.length = 0;
        reply->failed = false;
        tide_json_open(reply, NULL, '{');
        ti_json_string(reply, "error", request->error);
        tide_json_close(reply, '}');
    }
    enum MHD_Result result = MHD_NO;
    if (!reply->failed)
        result = send_bytes(connection, request->code, "application/json", reply->text.data, reply->text.length);
    tide_bytes_free(&reply->text);
    return result;
}

static const char *media_type(const char *name) {
    const char *extension = strrchr(name, '.');
    if (strcmp(extension, ".js") == 0) return "text/javascript; charset=utf-8";
    if (strcmp(extension, ".css") == 0) return "text/css; charset=utf-8";
    if (strcmp(extension, ".svg") == 0) return "image/svg+xml";
    return "text/html; charset=utf-8";
}

static enum MHD_Result send_file(struct MHD_Connection *connection, ti_request *request, const char *name) {
    const struct inspector_files_file *file = inspector_files;
    while (file->name && strcmp(file->name, *name ? name : "index.html") != 0) file++;
    if (!file->name)
        ti_refuse(request, TI_NOT_FOUND, "there is no file '%s'", name);
    else if (strcmp(request->method, "GET") != 0)
        ti_refuse(request, TI_BAD_METHOD, "the page takes GET, not %s", request->method);
    else
        return send_bytes(connection, TI_OK, media_type(file->name), file->data, file->size);
    return send_reply(connection, request);
}

// Other host names are refused, because a foreign page could point one at this machine and so pass as our origin.
static bool is_own_host(const tide_inspector *inspector, const char *host) {
    tide_string name = {host, strcspn(host, ":")};
    const char *digits = host[name.length] ? host + name.length + 1 : "80";
    uint64_t port = 0;
    return (ti_text_is(name, "127.0.0.1") || ti_text_is(name, "localhost")) &&
           ti_parse_number(ti_text(digits), &port) && port == inspector->port;
}

// Takes the same time wherever the first wrong digit is.
static bool has_token(const tide_inspector *inspector, const char *url) {
    if (url[0] != '/' || strcspn(url + 1, "/") != TI_TOKEN_LENGTH) return false;
    unsigned difference = 0;
    for (size_t i = 0; i < TI_TOKEN_LENGTH; i++) difference |= (unsigned)(url[i + 1] ^ inspector->token[i]);
    return difference == 0;
}

static bool check_size(ti_request *request, uint64_t size) {
    return size <= MAX_BODY || ti_refuse(request, TI_TOO_LARGE, "the body is over the limit of %d bytes", MAX_BODY);
}

static bool admit(ti_request *request, struct MHD_Connection *connection, const char *url) {
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (!host || !is_own_host(request->inspector, host))
        return ti_refuse(request, TI_FORBIDDEN, "the Host must be 127.0.0.1:%u or localhost:%u",
                         request->inspector->port, request->inspector->port);
    if (origin && (strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0))
        return ti_refuse(request, TI_FORBIDDEN, "requests from another Origin are refused");
    if (!has_token(request->inspector, url))
        return ti_refuse(request, TI_FORBIDDEN, "the token is missing or wrong; use the URL that the game printed");
    if (!url[TI_TOKEN_LENGTH + 1]) return ti_refuse(request, TI_NOT_FOUND, "add a '/' to the end of the URL");
    return !length || check_size(request, strtoull(length, NULL, 10));
}

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *name, size_t name_length,
                                     const char *value, size_t length) {
    (void)kind, (void)name_length;
    ti_request *request = context;
    if (request->argument_count == TI_MAX_ARGUMENTS) {
        ti_refuse(request, TI_BAD_REQUEST, "there are more than %d arguments", TI_MAX_ARGUMENTS);
        return MHD_NO;
    }
    request->arguments[request->argument_count++] = (ti_argument){name, {value ? value : "", length}};
    return MHD_YES;
}

// Trims the body, so that a newline from an editor or `echo` makes no difference and a blank body counts as none.
static tide_string trimmed(const tide_bytes *body) {
    tide_string text = {body->data, body->length};
    while (text.length && text.data[text.length - 1] && strchr(" \t\r\n", text.data[text.length - 1])) text.length--;
    return text;
}

static enum MHD_Result serve(struct MHD_Connection *connection, ti_request *request, const char *path,
                             const upload *in) {
    request->inspector->answered = true;
    if (check_size(request, in->received) && in->received != in->body.length)
        ti_refuse(request, TI_NO_MEMORY, "out of memory reading the body");
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take_argument, request);
    if (request->code == TI_OK) {
        if (strncmp(path, "api/", 4) != 0) return send_file(connection, request, path);
        request->route = path + 4;
        request->body = trimmed(&in->body);
        ti_answer(request);
    }
    return send_reply(connection, request);
}

// Called with the headers, then with each piece of the body, then once more.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url, const char *method,
                                  const char *version, const char *piece, size_t *piece_length, void **state) {
    (void)version;
    upload *in = *state;
    if (in && *piece_length) {
        // A chunked body gives no size beforehand, and cannot be answered halfway: the excess is dropped.
        if (in->received <= MAX_BODY) in->received += *piece_length;
        if (in->received <= MAX_BODY) tide_bytes_append(&in->body, piece, *piece_length);
        *piece_length = 0;
        return MHD_YES;
    }
    tide_inspector *inspector = context;
    ti_request request = {.inspector = inspector, .world = inspector->world, .method = method, .code = TI_OK};
    request.reply.compact = true;
    if (in) return serve(connection, &request, url + TI_TOKEN_LENGTH + 2, in);
    if (!admit(&request, connection, url)) return send_reply(connection, &request);
    *state = calloc(1, sizeof(upload));
    return *state ? MHD_YES : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    upload *in = *state;
    if (in) tide_bytes_free(&in->body);
    free(in);
    *state = NULL;
}

bool ti_http_start(tide_inspector *inspector, uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_SOCK_ADDR, 0, &address},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEAD, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    errno = 0;
    inspector->daemon = MHD_start_daemon(MHD_USE_AUTO, port, NULL, NULL, on_request, inspector, MHD_OPTION_ARRAY,
                                         options, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    const union MHD_DaemonInfo *info =
        inspector->daemon ? MHD_get_daemon_info(inspector->daemon, MHD_DAEMON_INFO_BIND_PORT) : NULL;
    if (!info) {
        tide_fail(inspector->world, "the inspector cannot listen on 127.0.0.1:%u: %s", port,
                  errno ? strerror(errno) : "the server did not start");
        return false;
    }
    inspector->port = info->port;
    return true;
}

// A reply is queued by one run and sent by the next, which need not wait for the next frame.
void ti_http_run(tide_inspector *inspector) {
    do {
        inspector->answered = false;
        MHD_run(inspector->daemon);
    } while (inspector->answered && td_seconds() < inspector->deadline);
}

void ti_http_stop(tide_inspector *inspector) {
    if (inspector->daemon) MHD_stop_daemon(inspector->daemon);
}
