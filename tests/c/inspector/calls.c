// The inspector's C calls, and its routes when the world runs out of memory. tests/browser has the rest.
#include <criterion/criterion.h>
#include <tide/inspector.h>
#include <tide/tide.h>
#include <tide/typed.h>

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(inspector, .timeout = 120);

TIDE_LIST(Names, tide_string);
TIDE_MAP(Prices, tide_string, int);
TIDE_STRUCT(Shop, (Names, names), (Prices, prices));
TIDE_TYPELIST(shop_types, Shop);

static const tide_inspector_desc quiet = {.quiet = true};

typedef struct reply {
    int code;
    unsigned steps; // how many polls said to step
    char text[4096];
} reply;

static uint16_t port_of(const tide_inspector *inspector) {
    return (uint16_t)strtoul(strrchr(tide_inspector_url(inspector), ':') + 1, NULL, 10);
}

static reply ask(tide_inspector *inspector, const char *method, const char *route, const char *body) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port_of(inspector))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    const char *token = strchr(strrchr(tide_inspector_url(inspector), ':'), '/');
    dprintf(client, "%s %sapi/%s HTTP/1.0\r\nHost: 127.0.0.1:%u\r\nContent-Length: %zu\r\n\r\n%s", method, token, route,
            port_of(inspector), strlen(body), body);
    reply got = {0};
    for (ssize_t length = 0, more = -1; more != 0; length += more > 0 ? more : 0) {
        got.steps += tide_inspector_poll(inspector);
        more = recv(client, got.text + length, sizeof got.text - 1 - (size_t)length, MSG_DONTWAIT);
    }
    close(client);
    got.code = (int)strtol(got.text + strlen("HTTP/1.1 "), NULL, 10);
    return got;
}

Test(inspector, null_means_no_inspector) {
    cr_assert(tide_inspector_poll(NULL));
    cr_assert_null(tide_inspector_url(NULL));
    tide_inspector_show_error(NULL, "ignored");
    tide_inspector_free(NULL);
}

Test(inspector, a_port_in_use_is_an_error_until_it_is_freed) {
    tide_world *world = tide_world_new(NULL);
    tide_inspector *first = tide_inspector_new(world, &quiet);
    tide_inspector_desc same = {.port = port_of(first), .quiet = true};
    cr_assert_null(tide_inspector_new(world, &same));
    cr_assert(strstr(tide_error(world), "cannot listen on 127.0.0.1:"), "%s", tide_error(world));
    tide_inspector_free(first);
    cr_assert_eq(port_of(tide_inspector_new(world, &same)), same.port);
    tide_world_free(world);

    world = tide_world_new(NULL);
    cr_assert(tide_inspector_new(world, &same), "the world did not free its inspector");
    tide_world_free(world);
}

Test(inspector, polling_says_when_to_step) {
    tide_world *world = tide_world_new(NULL);
    tide_inspector *inspector = tide_inspector_new(world, &(tide_inspector_desc){.paused = true, .quiet = true});
    cr_assert_not(tide_inspector_poll(inspector));
    cr_assert_eq(ask(inspector, "POST", "step", "").steps, 1);
    cr_assert_not(tide_inspector_poll(inspector));
    ask(inspector, "POST", "resume", "");
    cr_assert(tide_inspector_poll(inspector));
    tide_world_free(world);
}

Test(inspector, the_latest_error_is_copied_and_cleared) {
    tide_world *world = tide_world_new(NULL);
    tide_inspector *inspector = tide_inspector_new(world, &quiet);
    char message[] = "game.lua:3: oops";
    tide_inspector_show_error(inspector, "an older and longer one, which is replaced");
    tide_inspector_show_error(inspector, message);
    message[0] = 'x';
    cr_assert(strstr(ask(inspector, "GET", "status", "").text, "\"message\":\"game.lua:3: oops\""));
    tide_inspector_show_error(inspector, NULL);
    cr_assert(strstr(ask(inspector, "GET", "status", "").text, "\"latest_error\":null"));
    tide_world_free(world);
}

Test(inspector, the_words_of_an_error_do_not_make_it_a_failed_reload) {
    tide_world *world = tide_world_new(NULL);
    tide_inspector *inspector = tide_inspector_new(world, &quiet);
    tide_inspector_show_error(inspector, "the reload failed, and the last good version is still running");
    cr_assert(strstr(ask(inspector, "GET", "status", "").text, "\"reload_error\":null"));
    tide_world_free(world);
}

static tide_status fail(const tide_run *run) { return tide_fail(run->world, "no fuel"); }

Test(inspector, a_failing_system_shows_though_the_host_says_nothing) {
    tide_world *world = tide_world_new(NULL);
    tide_inspector *inspector = tide_inspector_new(world, &quiet);
    cr_assert_eq(tide_system_declare(world, &(tide_system_desc){.name = "drive", .run = fail}, NULL), TIDE_OK);
    for (int frame = 0; frame < 2; frame++) {
        cr_assert_eq(tide_step(world, 1), TIDE_FAILED);
        cr_assert(strstr(ask(inspector, "GET", "status", "").text, "system 'drive': no fuel"));
        ask(inspector, "DELETE", "error", "");
        cr_assert(strstr(ask(inspector, "GET", "status", "").text, "\"latest_error\":null"));
    }
    tide_world_free(world);
}

// `context` counts down to the one allocation that fails.
static void *allocate(void *context, size_t size, size_t align) {
    int *left = context;
    void *memory = NULL;
    if (*left >= 0 && (*left)-- == 0) return NULL;
    return posix_memalign(&memory, align < sizeof(void *) ? sizeof(void *) : align, size) == 0 ? memory : NULL;
}

static void release(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)size, (void)align;
    free(memory);
}

static uint64_t hash_of(tide_world *world) {
    uint64_t hash = 0;
    cr_assert_eq(tide_hash(world, &hash), TIDE_OK);
    return hash;
}

// Returns whether the allocation numbered `failing` was reached.
static bool ask_short_of_memory(const char *const request[3], int failing) {
    int left = -1;
    tide_world *world =
        tide_world_new(&(tide_world_desc){.types = &shop_types, .allocator = {allocate, release, &left}});
    tide_inspector *inspector = tide_inspector_new(world, &quiet);
    tide_entity shop = tide_spawn(world);
    tide_string name = TIDE_TEXT("first");
    cr_assert_eq(tide_set(world, shop, Shop, {.names = {&name, 1, 1}}), TIDE_OK);
    char route[128];
    snprintf(route, sizeof route, request[1], (unsigned long long)shop);
    uint64_t before = hash_of(world);

    left = failing;
    reply got = ask(inspector, request[0], route, request[2]);
    bool reached = left < 0;
    left = -1;
    if (got.code != 200) {
        cr_assert(reached && got.code == 503, "%s %s: %s", request[0], route, got.text);
        cr_assert_eq(hash_of(world), before, "%s %s, allocation %d", request[0], route, failing);
    }
    tide_world_free(world);
    return reached;
}

Test(inspector, running_out_of_memory_changes_nothing) {
    static const char *const requests[][3] = {
        {"GET", "entities/%llu", ""},
        {"GET", "status", ""},
        {"PATCH", "entities/%llu/components/Shop", "{\"names\": [\"a\", \"b\"], \"prices\": {\"fig\": 2}}"},
        {"POST", "entities/%llu/components/Shop?path=/prices/fig", "2"},
        {"POST", "entities/%llu/components/Shop?path=/names/0", "\"new\""},
        {"DELETE", "entities/%llu/components/Shop?path=/names/0", ""},
        {"POST", "resources/Shop", "{\"names\": [\"a\"]}"},
        {"PUT", "entities/%llu/name", "\"Corner shop\""},
        {"POST", "entities/%llu/clone", ""},
        {"POST", "snapshot", ""},
        {"DELETE", "entities/%llu", ""},
        {"DELETE", "entities/%llu/components/Shop", ""},
        {"POST", "entities/%llu/timers", "2"},
    };
    int failures = 0;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        for (int failing = 0; ask_short_of_memory(requests[i], failing); failing++) failures++;
    cr_assert_gt(failures, 0);
}
