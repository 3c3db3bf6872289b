// JSON to plain data. A null inside a table leaves its entry out, as nil does.
#include "json/data.h"

#include <math.h>
#include <tide/any.h>

typedef struct data_reader {
    const td_source *source;
    const td_trail *trail;
    td_output *out;
} data_reader;

// What the object holds under `key`, if that is all it holds. A script's table needs no escapes, and has none.
static const td_token *escape(const data_reader *reader, const td_token *token, const char *key) {
    bool lone = token->kind == TD_JSON_OBJECT && token->length == 1 && !reader->source->from_table;
    return lone ? td_token_member(token, key) : NULL;
}

bool td_data_special_float(const td_token *token, double *out) {
    char word[sizeof "-infinity"] = "";
    if (token->kind != TD_JSON_STRING || token->length >= sizeof word) return false;
    for (size_t i = 0; i < token->length; i++) word[i] = (char)(token->text[i] | (token->text[i] >= 'A' ? 0x20 : 0));
    const char *rest = word + (word[0] == '-' || word[0] == '+');
    bool infinite = strcmp(rest, "inf") == 0 || strcmp(rest, "infinity") == 0;
    *out = infinite ? (double)INFINITY : (double)NAN;
    if (infinite && word[0] == '-') *out = -*out;
    return strlen(word) == token->length && (infinite || strcmp(rest, "nan") == 0);
}

static tide_status refuse(const data_reader *reader, const td_token *token, const char *cause) {
    return td_source_fail(reader->source, token->at, TIDE_CORRUPT, "%s cannot hold %s: %s",
                          td_trail_show(reader->trail).text, td_token_show(reader->source, token).text, cause);
}

static void put_head(td_output *out, tide_data_tag tag, uint64_t bits, size_t size) {
    char bytes[1 + sizeof bits] = {(char)tag};
    for (size_t i = 0; i < size; i++) bytes[1 + i] = (char)(unsigned char)(bits >> 8 * i);
    td_put_bytes(out, bytes, 1 + size);
}

// A scalar is held as a sort key whose rank is its tag, because plain data is ordered by tag first.
static void put_scalar(td_output *out, const td_key *scalar) {
    tide_data_tag tag = (tide_data_tag)scalar->rank;
    uint64_t bits = (uint64_t)scalar->integer;
    if (tag == TIDE_DATA_FLOAT) memcpy(&bits, &scalar->number, sizeof bits);
    if (tag == TIDE_DATA_STRING) {
        put_head(out, tag, scalar->text.length, 4);
        td_put_bytes(out, scalar->text.data, scalar->text.length);
    } else {
        put_head(out, tag, bits, tag >= TIDE_DATA_INTEGER ? 8 : 0);
    }
}

static td_key integer_scalar(int64_t value) { return (td_key){.rank = TIDE_DATA_INTEGER, .integer = value}; }

static td_key number_scalar(const td_token *token) {
    td_whole integer;
    size_t digits = 1;
    if (token->form == TD_NUMBER_INTEGER) return integer_scalar((int64_t)token->bits);
    while (digits < token->length && token->text[digits] >= '0' && token->text[digits] <= '9') digits++;
    if (digits == token->length && td_whole_parse(token->text, digits, &integer) && td_whole_fits(integer, TIDE_I64))
        return integer_scalar((int64_t)td_whole_bits(integer));
    return (td_key){.rank = TIDE_DATA_FLOAT, .number = td_token_float(token, false)};
}

// The sort key of a token. Its rank is TIDE_DATA_TABLE if the token is no scalar.
static tide_status read_scalar(const data_reader *reader, const td_token *token, td_key *out) {
    const td_token *special = escape(reader, token, "$float");
    *out = (td_key){.rank = TIDE_DATA_TABLE};
    if (special) {
        out->rank = TIDE_DATA_FLOAT;
        if (td_data_special_float(special, &out->number)) return TIDE_OK;
        return refuse(reader, special, "a $float is \"NaN\", \"Infinity\" or \"-Infinity\"");
    }
    if (token->kind == TD_JSON_NULL) out->rank = TIDE_DATA_NIL;
    if (token->kind == TD_JSON_FALSE) out->rank = TIDE_DATA_FALSE;
    if (token->kind == TD_JSON_TRUE) out->rank = TIDE_DATA_TRUE;
    if (token->kind == TD_JSON_NUMBER) *out = number_scalar(token);
    if (token->kind == TD_JSON_STRING) *out = (td_key){.rank = TIDE_DATA_STRING, .text = {token->text, token->length}};
    return TIDE_OK;
}

static tide_status add_entry(const data_reader *reader, td_keys *entries, td_key key, const td_token *value) {
    key.value = value;
    if (value->kind == TD_JSON_NULL) return TIDE_OK;
    return TD_PUSH(reader->source->heap, *entries, key) ? TIDE_OK : TIDE_NO_MEMORY;
}

static tide_status add_pair(const data_reader *reader, td_keys *entries, const td_token *name) {
    td_key key;
    TD_TRY(read_scalar(reader, name, &key));
    if (key.rank == TIDE_DATA_NIL || key.rank == TIDE_DATA_TABLE || isnan(key.number))
        return refuse(reader, name, "a key is a boolean, a number or a string");
    // As in Lua, a whole float is the same key as its integer.
    if (key.rank == TIDE_DATA_FLOAT && key.number >= -0x1p63 && key.number < 0x1p63 &&
        key.number == (double)(int64_t)key.number)
        key = integer_scalar((int64_t)key.number);
    return add_entry(reader, entries, key, name + name->span);
}

static tide_status gather_pairs(const data_reader *reader, const td_token *pairs, td_keys *entries) {
    static const char SHAPE[] = "a $table is an array of [key, value] pairs";
    if (pairs->kind != TD_JSON_ARRAY) return refuse(reader, pairs, SHAPE);
    TD_EACH_ELEMENT(pair, pairs) {
        if (pair->kind != TD_JSON_ARRAY || pair->length != 2) return refuse(reader, pair, SHAPE);
        TD_TRY(add_pair(reader, entries, pair + 1));
    }
    return TIDE_OK;
}

static tide_status gather(const data_reader *reader, const td_token *table, td_keys *entries) {
    const td_token *pairs = escape(reader, table, "$table");
    if (pairs) return gather_pairs(reader, pairs, entries);
    if (table->kind == TD_JSON_ARRAY) {
        int64_t index = 0;
        TD_EACH_ELEMENT(element, table) TD_TRY(add_entry(reader, entries, integer_scalar(++index), element));
        return TIDE_OK;
    }
    TD_EACH_KEY(name, table) TD_TRY(add_pair(reader, entries, name));
    return TIDE_OK;
}

static tide_status read_item(const data_reader *reader, const td_token *token, unsigned depth);

static tide_status read_table(const data_reader *reader, const td_token *table, td_keys *entries, unsigned depth) {
    if (depth > TIDE_MAX_DATA_DEPTH) return refuse(reader, table, "tables nest too deep");
    TD_TRY(gather(reader, table, entries));
    td_keys_sort(entries);
    put_head(reader->out, TIDE_DATA_TABLE, entries->count, 4);
    for (size_t i = 0; i < entries->count; i++) {
        const td_key *entry = &entries->items[i];
        if (i && td_key_compare(entry - 1, entry) == 0) return refuse(reader, entry->value, "its key is a duplicate");
        put_scalar(reader->out, entry);
        TD_TRY(read_item(reader, entry->value, depth + 1));
    }
    return TIDE_OK;
}

static tide_status read_item(const data_reader *reader, const td_token *token, unsigned depth) {
    td_key scalar;
    TD_TRY(read_scalar(reader, token, &scalar));
    if (scalar.rank != TIDE_DATA_TABLE) {
        put_scalar(reader->out, &scalar);
        return reader->out->status;
    }
    td_keys entries = {0};
    tide_status status = read_table(reader, token, &entries, depth);
    TD_RELEASE(reader->source->heap, entries);
    return status != TIDE_OK ? status : reader->out->status;
}

tide_status td_data_read(const td_source *source, const td_token *token, const td_trail *trail, td_output *out) {
    return read_item(&(data_reader){source, trail, out}, token, 1);
}
