// Encoding a Lua value as plain data, with its tables in key order, and decoding it.
#include "data.h"

#include <stdlib.h>
#include <string.h>

#include "box.h"
#include "message.h"
#include "table.h"

// Tables that share their parts can stand for far more data than there is memory.
enum { MOST_BYTES = 1 << 30 };

typedef struct encoder {
    lua_State *L;
    tide_bytes *out;
    size_t start;
    tide_status status;
    const char *why;
    bool hopeless; // so that no other entry is tried
} encoder;

// A table that is being encoded. Its entries go out as `next` gives them, and are then put in order.
typedef struct open_table {
    encoder *encoder;
    const struct open_table *outer;
    const void *address;
    int depth;
    tide_bytes entries;
} open_table;

typedef struct entry {
    tl_key key;
    size_t start, length;
} entry;

static bool fail(encoder *e, tide_status status, const char *why) {
    e->status = status;
    e->why = why;
    return false;
}

static bool give_up(encoder *e, tide_status status, const char *why) {
    e->hopeless = true;
    return fail(e, status, why);
}

static bool no_memory(encoder *e) { return give_up(e, TIDE_NO_MEMORY, "there is not enough memory"); }

static bool put(encoder *e, const void *data, size_t length) {
    if (length > MOST_BYTES - (e->out->length - e->start)) return give_up(e, TIDE_LIMIT, "it is larger than 1 GiB");
    return tide_bytes_append(e->out, data, length) || no_memory(e);
}

static bool put_tagged(encoder *e, int tag, uint64_t bits, size_t size) {
    unsigned char bytes[9] = {(unsigned char)tag};
    tl_data_put(bytes + 1, bits, size);
    return put(e, bytes, 1 + size);
}

static bool encode(encoder *e, int index, const open_table *outer);

static bool encode_entry(void *context) {
    open_table *table = context;
    encoder *e = table->encoder;
    if (e->hopeless) return false;
    entry item = {tl_key_of(e->L, -2), e->out->length, 0};
    if (item.key.kind > TL_KEY_STRING)
        return fail(e, TIDE_INVALID, "it has a key that is not a boolean, a number or a string");
    int top = lua_gettop(e->L);
    if (!encode(e, top - 1, table) || !encode(e, top, table)) return false;
    item.length = e->out->length - item.start;
    return tide_bytes_append(&table->entries, &item, sizeof item) || no_memory(e);
}

static bool sort_entries(encoder *e, entry *entries, size_t count) {
    size_t sorted = 1;
    while (sorted < count && tl_key_compare(&entries[sorted - 1], &entries[sorted]) < 0) sorted++;
    if (sorted >= count) return true;

    size_t start = entries[0].start, at = start;
    tide_bytes unsorted = {0};
    if (!tide_bytes_append(&unsorted, e->out->data + start, e->out->length - start)) return no_memory(e);
    qsort(entries, count, sizeof *entries, tl_key_compare);
    for (size_t i = 0; i < count; at += entries[i++].length)
        memcpy(e->out->data + at, unsorted.data + (entries[i].start - start), entries[i].length);
    tide_bytes_free(&unsorted);
    return true;
}

static bool encode_table(encoder *e, int index, const open_table *outer) {
    open_table table = {e, outer, lua_topointer(e->L, index), outer ? outer->depth + 1 : 1, {0}};
    for (const open_table *above = outer; above; above = above->outer)
        if (above->address == table.address) return give_up(e, TIDE_INVALID, "it holds a table that contains itself");
    if (table.depth > TIDE_MAX_DATA_DEPTH) return give_up(e, TIDE_LIMIT, "its tables are nested more than 200 deep");
    if (!lua_checkstack(e->L, 4)) return no_memory(e);
    if (lua_getmetatable(e->L, index)) {
        lua_pop(e->L, 1);
        return fail(e, TIDE_INVALID, "it holds a table with a metatable, which is not plain data");
    }

    size_t head = e->out->length;
    bool done = put_tagged(e, TIDE_DATA_TABLE, 0, 4) && tl_visit_entries(e->L, index, encode_entry, &table);
    size_t count = table.entries.length / sizeof(entry);
    if (done) tl_data_put((unsigned char *)e->out->data + head + 1, count, 4);
    done = done && sort_entries(e, (entry *)(void *)table.entries.data, count);
    tide_bytes_free(&table.entries);
    return done;
}

static bool encode_number(encoder *e, int index) {
    if (lua_isinteger(e->L, index)) return put_tagged(e, TIDE_DATA_INTEGER, (uint64_t)lua_tointeger(e->L, index), 8);
    double number = lua_tonumber(e->L, index);
    uint64_t bits = UINT64_C(0x7ff8) << 48; // every NaN
    if (number == number) memcpy(&bits, &number, sizeof bits);
    return put_tagged(e, TIDE_DATA_FLOAT, bits, 8);
}

static bool encode(encoder *e, int index, const open_table *outer) {
    switch (lua_type(e->L, index)) {
    case LUA_TNIL: return put_tagged(e, TIDE_DATA_NIL, 0, 0);
    case LUA_TBOOLEAN: return put_tagged(e, lua_toboolean(e->L, index) ? TIDE_DATA_TRUE : TIDE_DATA_FALSE, 0, 0);
    case LUA_TNUMBER: return encode_number(e, index);
    case LUA_TTABLE: return encode_table(e, index, outer);
    case LUA_TFUNCTION: return fail(e, TIDE_INVALID, "it holds a function, which is not plain data");
    case LUA_TTHREAD: return fail(e, TIDE_INVALID, "it holds a coroutine, which is not plain data");
    case LUA_TSTRING: {
        size_t length;
        const char *data = lua_tolstring(e->L, index, &length);
        return put_tagged(e, TIDE_DATA_STRING, length, 4) && put(e, data, length);
    }
    default: return fail(e, TIDE_INVALID, "it holds a userdata, which is not plain data");
    }
}

tide_status tl_data_encode(lua_State *L, tide_bytes *out, const char **why) {
    encoder e = {.L = L, .out = out, .start = out->length};
    if (!encode(&e, lua_gettop(L), NULL)) *why = e.why;
    return e.status;
}

static uint64_t take(tl_decoder *decoder, size_t size) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) bits |= (uint64_t)*decoder->at++ << 8 * i;
    return bits;
}

static void decode_table(tl_decoder *decoder, bool sequence) {
    lua_State *L = decoder->L;
    lua_Integer count = (lua_Integer)take(decoder, 4);
    int hint = count < 1 << 28 ? (int)count : 0;
    bool array = sequence || (count && *decoder->at == TIDE_DATA_INTEGER);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, sequence ? hint : 0, array ? 0 : hint);
    for (lua_Integer i = 1; i <= count; i++) {
        if (sequence)
            lua_pushinteger(L, i);
        else
            tl_data_decode(decoder);
        tl_data_decode(decoder);
        lua_rawset(L, -3);
    }
}

void tl_data_decode(tl_decoder *decoder) {
    lua_State *L = decoder->L;
    int tag = *decoder->at++;
    switch (tag) {
    case TIDE_DATA_NIL: lua_pushnil(L); break;
    case TIDE_DATA_FALSE:
    case TIDE_DATA_TRUE: lua_pushboolean(L, tag == TIDE_DATA_TRUE); break;
    case TIDE_DATA_INTEGER: lua_pushinteger(L, (lua_Integer)take(decoder, 8)); break;
    case TIDE_DATA_FLOAT: {
        uint64_t bits = take(decoder, 8);
        double number;
        memcpy(&number, &bits, sizeof number);
        lua_pushnumber(L, number);
        break;
    }
    case TIDE_DATA_STRING: {
        size_t length = (size_t)take(decoder, 4);
        lua_pushlstring(L, (const char *)decoder->at, length);
        decoder->at += length;
        break;
    }
    case TL_DATA_BOX: {
        tide_any_box *box;
        memcpy(&box, decoder->at, sizeof(tide_any_box *));
        decoder->at += sizeof(tide_any_box *);
        tl_data_decode(decoder);
        tl_box_settle(L, decoder->world, box, decoder->defaults);
        break;
    }
    default: decode_table(decoder, tag == TL_DATA_SEQUENCE);
    }
}
