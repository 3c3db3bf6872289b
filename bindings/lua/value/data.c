// Encoding a Lua value as plain data, and decoding it.
#include "value/data.h"

#include <string.h>

#include "state/vector.h"
#include "value/box_private.h"

tide_status tl_data_encode(lua_State *L, tide_bytes *out, const char **why) {
    tide_any_box *box = tl_box_make(L, tl_pool_push(L), -2);
    tide_status status = tide_any_encode(box, out, why);
    tl_box_release(box);
    lua_pop(L, 1);
    return status;
}

static unsigned char *put_key(unsigned char *to, const char *key) {
    *to = TIDE_DATA_STRING;
    tl_data_put(to + 1, strlen(key), 4);
    for (to += 5; *key; key++) *to++ = (unsigned char)*key;
    return to;
}

// The keys go in order, so `w` comes before `x`.
tide_status tl_any_set_vector(const tide_type *type, tide_any *any, const tl_vector *vector) {
    unsigned char data[128] = {TIDE_DATA_TABLE, (unsigned char)(vector->size + 1)};
    unsigned char *end = put_key(data + 5, TL_VECTOR_MARK);
    *end++ = TIDE_DATA_TRUE;
    for (int i = 0; i < vector->size; i++, end += 9) {
        int coordinate = vector->size == 4 ? (i + 3) % 4 : i;
        uint64_t bits;
        memcpy(&bits, &vector->at[coordinate], sizeof bits);
        end = put_key(end, tl_coordinate_names[coordinate]);
        *end = TIDE_DATA_FLOAT;
        tl_data_put(end + 1, bits, sizeof bits);
    }
    return tide_any_set_data(type, any, data, (size_t)(end - data));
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
    bool may_be_vector = !decoder->tape && count > 2 && count <= 5;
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
    if (may_be_vector) tl_vector_revive(L);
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
    case TL_DATA_VECTOR: {
        tl_vector vector;
        memcpy(&vector, decoder->at, sizeof vector);
        decoder->at += sizeof vector;
        tl_vector_push(L, &vector, false);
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
