#include "server/daemon/http_request.h"

#include "server/daemon/answering.h"
#include "server/daemon/connection.h"
#include "server/daemon/metrics_page.h"
#include "server/export/export.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <utlist.h>

enum {
    DEFAULT_PROFILE_S = 30,
    MAX_PROFILE_S = 3600,
    MAX_PROFILES = 16,
};

struct http_request {
    struct http_request *next; /* while it is suspended */
    struct MHD_Connection *connection;
    struct hub *hub;
    struct reader *reader; /* of a profile, reset when it was asked for */
    uint64_t started_unix_ns, started_ms, due_ms;
    char *body;
    size_t body_size;
    size_t share_bytes; /* of the allowance */
};

static enum MHD_Result queue(struct http_request *request, unsigned status, const char *type,
                             struct MHD_Response *response)
{
    if (!response) {
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_UNAUTHORIZED) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    } else if (status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    } else if (status != MHD_HTTP_OK) {
        /* With this, `go tool pprof` shows the text. */
        MHD_add_response_header(response, "X-Go-Pprof", "1");
    }
    enum MHD_Result result = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result reply_error(struct http_request *request, unsigned status, const char *cause)
{
    char line[sizeof(struct failure) + 1];
    int size = snprintf(line, sizeof line, "%s\n", cause);
    return queue(request, status, "text/plain; charset=utf-8",
                 MHD_create_response_from_buffer((size_t)size, line, MHD_RESPMEM_MUST_COPY));
}

/* Closes `body`, the request's memory stream, and sends what was written to it. */
static enum MHD_Result reply_body(struct http_request *request, FILE *body, const char *type)
{
    bool is_whole = body && !ferror(body);
    is_whole &= body && fclose(body) == 0;
    if (!is_whole ||
        !connections_cede_memory(request->hub, &request->share_bytes, request->body_size)) {
        free(request->body);
        request->body = NULL;
        return reply_error(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the collector is out of memory");
    }
    return queue(
        request, MHD_HTTP_OK, type,
        MHD_create_response_from_buffer(request->body_size, request->body, MHD_RESPMEM_PERSISTENT));
}

static enum MHD_Result reply_metrics(struct http_site *site, struct http_request *request)
{
    FILE *body = open_memstream(&request->body, &request->body_size);
    if (body) {
        metrics_page_write(site->hub, &site->sums, body);
    }
    return reply_body(request, body, METRICS_CONTENT_TYPE);
}

static const char *argument(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static struct query profile_query(const struct http_request *request)
{
    const char *process = argument(request, "process");
    const char *channel = argument(request, "channel");
    bool means_all = !process || !*process || strcasecmp(process, "all") == 0;
    return (struct query){
        .selection = {.process = means_all ? "all" : process, .channel = channel ? channel : ""},
        .filter = "",
        .zone_name = ""};
}

static bool ask_reader(void *context, const struct query *query, struct arena *arena,
                       struct answer *answer, struct failure *failure)
{
    (void)failure;
    struct http_request *request = context;
    answer_within_limit(request->hub, request->reader, query, arena, answer);
    /* Scrapers file a profile under its time, which here is the request's and not the programs'. */
    if (answer->summary.processes.count > 0) {
        answer->summary.processes.items[0].started_unix_ns = request->started_unix_ns;
    }
    answer->summary.scope_ns = (double)(uv_now(&request->hub->loop) - request->started_ms) * 1e6;
    return true;
}

uint64_t http_unix_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static enum MHD_Result begin_profile(struct http_site *site, struct http_request *request)
{
    const char *text = argument(request, "seconds");
    unsigned long seconds = text ? strtoul(text, NULL, 10) : DEFAULT_PROFILE_S;
    if ((text && text[strspn(text, "0123456789")]) || seconds < 1 || seconds > MAX_PROFILE_S) {
        return reply_error(request, MHD_HTTP_BAD_REQUEST, "seconds must be from 1 to 3600");
    }
    if (site->hub->profile_count == MAX_PROFILES ||
        !(request->reader = reader_open(site->hub->model))) {
        return reply_error(request, MHD_HTTP_SERVICE_UNAVAILABLE, "too many profiles at once");
    }
    site->hub->profile_count++;
    struct query query = profile_query(request);
    query.reset = true;
    struct arena arena = {0};
    struct answer answer;
    answer_within_limit(site->hub, request->reader, &query, &arena, &answer);
    struct failure refusal;
    failure_set(&refusal, "%s", answer.error ? answer.error : "");
    arena_release(&arena);
    if (answer.status == ANSWER_REFUSED) {
        return reply_error(request, MHD_HTTP_SERVICE_UNAVAILABLE, refusal.text);
    }
    request->started_unix_ns = http_unix_now_ns();
    request->started_ms = uv_now(&site->hub->loop);
    request->due_ms = request->started_ms + seconds * 1000;
    LL_PREPEND(site->suspended, request);
    MHD_suspend_connection(request->connection);
    return MHD_YES;
}

static enum MHD_Result reply_profile(struct http_request *request)
{
    struct query query = profile_query(request);
    struct failure failure;
    FILE *body = open_memstream(&request->body, &request->body_size);
    if (body && !export_pprof((struct asker){ask_reader, request}, &query, body, &failure)) {
        fclose(body);
        return reply_error(request, MHD_HTTP_NOT_FOUND, failure.text);
    }
    return reply_body(request, body, "application/octet-stream");
}

static bool brings_token(const struct http_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
                                                     MHD_HTTP_HEADER_AUTHORIZATION);
    bool is_bearer = header && strncasecmp(header, scheme, strlen(scheme)) == 0;
    return is_bearer && admission_is_token(&request->hub->admission, header + strlen(scheme));
}

static int socket_of(const struct http_request *request)
{
    return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

/* Returns the status with which to refuse it, or 0. */
static unsigned find_objection(const struct http_request *request, struct failure *failure)
{
    if (*request->hub->admission.token) {
        failure_set(failure, "this collector needs its IPROF_TOKEN as a bearer token");
        return brings_token(request) ? 0 : MHD_HTTP_UNAUTHORIZED;
    }
    enum peer_owner owner = peer_owner(socket_of(request), PEER_DIALED);
    failure_set(failure,
                "this connection %s: set IPROF_TOKEN for the collector, and send it as a bearer "
                "token",
                peer_objection(owner));
    return owner == PEER_TRUSTED ? 0 : MHD_HTTP_FORBIDDEN;
}

enum MHD_Result http_request_handle(void *site, struct MHD_Connection *connection, const char *path,
                                    const char *method, const char *version, const char *upload,
                                    size_t *upload_size, void **state)
{
    (void)version, (void)upload;
    struct http_request *request = *state;
    if (!request) {
        if (!(*state = request = calloc(1, sizeof *request))) {
            return MHD_NO;
        }
        request->connection = connection;
        request->hub = ((struct http_site *)site)->hub;
        struct failure objection;
        unsigned status = find_objection(request, &objection);
        if (status != 0) {
            return reply_error(request, status, objection.text);
        }
        bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
        /* A reply to the first call would close the connection, which scrapers like to keep. */
        return reads ? MHD_YES : reply_error(request, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET");
    }
    if (*upload_size > 0) {
        *upload_size = 0;
        return MHD_YES;
    }
    if (strcmp(path, "/metrics") == 0) {
        return reply_metrics(site, request);
    }
    if (strcmp(path, "/debug/pprof/profile") == 0) {
        return request->reader ? reply_profile(request) : begin_profile(site, request);
    }
    return reply_error(request, MHD_HTTP_NOT_FOUND,
                       "there are /metrics and /debug/pprof/profile?seconds=N");
}

void http_request_complete(void *site, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode code)
{
    (void)site, (void)connection, (void)code;
    struct http_request *request = *state;
    if (!request) {
        return;
    }
    if (request->reader) {
        reader_close(request->reader);
        request->hub->profile_count--;
    }
    allowance_set_share(&request->hub->allowance, &request->share_bytes, 0);
    free(request->body);
    free(request);
    *state = NULL;
}

/* libmicrohttpd does not watch a suspended connection. */
static bool is_abandoned(const struct http_request *request)
{
    return poll(&(struct pollfd){socket_of(request), POLLRDHUP, 0}, 1, 0) == 1;
}

static uint64_t resume_due_by(struct http_site *site, uint64_t now_ms)
{
    uint64_t wait_ms = UINT64_MAX;
    for (struct http_request **link = &site->suspended; *link;) {
        struct http_request *request = *link;
        if (request->due_ms <= now_ms || is_abandoned(request)) {
            *link = request->next;
            MHD_resume_connection(request->connection);
        } else {
            wait_ms = request->due_ms - now_ms < wait_ms ? request->due_ms - now_ms : wait_ms;
            link = &request->next;
        }
    }
    return wait_ms;
}

uint64_t http_requests_resume_due(struct http_site *site)
{
    return resume_due_by(site, uv_now(&site->hub->loop));
}

void http_requests_resume_all(struct http_site *site)
{
    resume_due_by(site, UINT64_MAX);
}
