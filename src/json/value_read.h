// Tokens to a value of any type. Reading is a patch: structs merge, and all else is replaced. So reading the same
// tokens again gives the same value, which is how links to later entities are filled in.
#ifndef TIDE_JSON_VALUE_READ_H
#define TIDE_JSON_VALUE_READ_H

#include "json/parser.h"
#include "json/trail.h"

typedef struct td_value_reader {
    const td_source *source;
    bool skip_unknown;
    // Gives the number that a link stands for. TIDE_ABSENT means that it is not known yet. With NULL, entities are
    // numbers.
    tide_status (*link)(void *context, const td_token *token, const td_trail *trail, uint32_t *member);
    void *context;
    // The names that were skipped, or NULL. A text that is `reread` skips them again even if they have been declared
    // since, for the world never had their values.
    td_lookup *skipped;
    bool reread;
} td_value_reader;

// These record and look up a skipped key: a field of `owner`, or a component or a resource if `owner` is zero.
tide_status td_skip_key(const td_value_reader *reader, tide_type_id owner, const td_token *key);
bool td_key_was_skipped(const td_value_reader *reader, tide_type_id owner, const td_token *key);

// Writes over a constructed value. If it fails the value is still valid, but may be partly written.
tide_status td_value_read(const td_value_reader *reader, const tide_type *type, void *value, const td_token *token,
                          const td_trail *trail);

// A key of a map or a set. A string points into its token.
typedef union td_key_value {
    tide_string string;
    uint64_t integer;
} td_key_value;

tide_status td_key_read(const td_value_reader *reader, const tide_type *map, const td_token *token, td_key_value *key);

// The field, case or member that has or had this name, or NULL. The search for a field starts at `*next`, which is zero
// at first.
const tide_field *td_field_named(const tide_type *type, const td_token *name, size_t *next);
const tide_member *td_member_named(const tide_type *type, const td_token *name);

// A script's empty table may be either, and has the token of an object.
static inline bool td_token_is_array(const td_source *source, const td_token *token) {
    return token->kind == TD_JSON_ARRAY || (source->from_table && token->kind == TD_JSON_OBJECT && !token->length);
}

// Whether `key` is a former name, and `object` has the present one too.
static inline bool td_key_outdated(const td_token *object, const td_token *key, const char *name, const char *was) {
    return was && !td_token_is(key, name) && td_token_member(object, name);
}

#endif
