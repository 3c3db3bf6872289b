// Tokens to a value of any type. Reading is a patch: structs merge, and all else is replaced. So reading the same
// tokens again gives the same value, which is how links to later entities are filled in.
#ifndef TIDE_SERIAL_JSON_VALUE_READ_H
#define TIDE_SERIAL_JSON_VALUE_READ_H

#include "serial/json/library.h"
#include "serial/json/parser.h"
#include "serial/json/trail.h"

typedef struct td_value_reader {
    const td_source *source;
    bool skip_unknown;
    const td_scene *scene;         // where links lead; with NULL, entities are numbers
    const td_scene_node *instance; // whose own ids serve where the scene has none
    bool all_ids_known;            // until then, a link that is not found is TIDE_ABSENT
} td_value_reader;

// Writes over a constructed value. If it fails the value is still valid, but may be partly written.
tide_status td_value_read(const td_value_reader *reader, const tide_type *type, void *value, const td_token *token,
                          const td_trail *trail);

// Finds the member that a string names.
tide_status td_link_read(const td_value_reader *reader, const td_token *token, const td_trail *trail, uint32_t *member);

// A script's empty table may be either, and is written as an object.
static inline bool td_token_is_array(const td_source *source, const td_token *token) {
    return token->kind == TD_JSON_ARRAY || (source->from_table && token->kind == TD_JSON_OBJECT && !token->length);
}

// Whether `key` is a former name, and `object` has the present one too.
static inline bool td_key_outdated(const td_token *object, const td_token *key, const char *name, const char *was) {
    return was && !td_token_is(key, name) && td_token_member(object, name);
}

#endif
