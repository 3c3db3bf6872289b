-- scripts/amalgamate keeps apart whatever is private to each file. This joins a small tree of its own, and runs it.
local lu = require "luaunit"
local support = require "support"

local T = {}

local TREE = {
    ["LICENSE"] = "Anyone may.\n",
    ["src/include/tide/base.h"] = '#ifndef TIDE_BASE_H\n#define TIDE_BASE_H\n#define TIDE_VERSION "0.0.0"\n#endif\n',
    ["src/a/shared.h"] = [[
#ifndef SHARED_H
#define SHARED_H
enum { LIMIT = 1 };
typedef struct pair { int count, link; } pair;
#define NAMED(name) static int name##_of(void) { return (int)sizeof #name; }
int td_one(void), td_two(void);
#endif
]],
    ["src/a/one.c"] = [[
#include "shared.h"
#include <stddef.h>
#define STEP 10
enum { SIZE = LIMIT + 1 };
typedef struct state { int count; int (*link)(void); } state;
NAMED(size)
static int count = 3, table[SIZE] = {4, 5};
static int link(void) { return count; }
int td_one(void) {
    state s = {.count = count, .link = link};
    pair p = {.count = STEP};
    return s.link() + p.count + table[1] + size_of() + (int)offsetof(pair, count);
}
]],
    ["src/b/other.h"] = "#ifndef OTHER_H\n#define OTHER_H\nenum { LIMIT = 100 };\n#endif\n",
    ["src/b/two.c"] = [[
#define _POSIX_C_SOURCE 200809L
#include "b/other.h"
#include <stdio.h>
#include <unistd.h>
#define STEP 20
enum { SIZE = LIMIT };
struct state { char count[SIZE]; };
int td_one(void);
static int size_of(void) { return (int)sizeof(struct state); }
static int count(void) { return STEP + size_of(); }
int main(void) { return printf("%d %d %s", td_one(), count(), "count") < 0; }
]],
}

function T.test_colliding_names_macros_and_members()
    local folder, paths = support.file() .. ".tree", {}
    for path, text in pairs(TREE) do
        assert(os.execute(("mkdir -p '%s'"):format((folder .. "/" .. path):match "(.*)/")))
        support.write(folder .. "/" .. path, text)
        paths[#paths + 1] = path
    end
    local script = [[root=$PWD && cd '%s' && '%s' "$root/scripts/joining/main.lua" . %s &&
        env -u LD_PRELOAD sh -c 'cc -std=c11 -Wall -Wextra -Werror tide.c -o joined && ./joined']]
    local pipe = assert(io.popen(script:format(folder, arg[-1], table.concat(paths, " "))))
    local output = pipe:read "a"
    pipe:close()
    os.execute(("rm -r '%s'"):format(folder))
    lu.assertEquals(output, "23 120 count")
end

support.run("joining", T)
