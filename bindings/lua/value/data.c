// Encoding a Lua value as plain data, and decoding it.
#include "value/data.h"

#include <string.h>

#include "value/box_private.h"

tide_status tl_data_encode(lua_State *L, tide_bytes *out, const char **why) {
    tide_any_box *box = tl_box_make(L, tl_pool_push(L), -2);
    tide_status status = tide_any_encode(box, out, why);
    tl_box_release(box);
    lua_pop(L, 1);
    return status;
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
        tl_box_read(L, decoder->world, box, decoder->defaults);
        break;
    }
    default: decode_table(decoder, tag == TL_DATA_SEQUENCE);
    }
}
