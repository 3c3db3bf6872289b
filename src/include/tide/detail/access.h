// What the typelist, access and system macros of tide/typed.h expand to. Not for direct use.
#ifndef TIDE_DETAIL_ACCESS_H
#define TIDE_DETAIL_ACCESS_H

#include <tide/detail/describe.h>
#include <tide/detail/guard.h>
#include <tide/event.h>
#include <tide/relation.h>
#include <tide/system.h>

// clang-format off

// Membership is a typedef, since that is the one kind of name whose absence C can test.
#define TIDE_PP_LIST_INDEX(list, T) tide_index_in_##list##_of_##T,
#define TIDE_PP_LIST_ID(list, T) tide_id_of_##T = (int)TIDE_FIRST_TYPE + (int)tide_index_in_##list##_of_##T,
#define TIDE_PP_LIST_MARK(list, T) TIDE_PP_UNUSED typedef char tide_in_##list##_is_##T, tide_listed_##T;
#define TIDE_PP_LIST_DESC(list, T) &tide_type_of_##T,
#define TIDE_PP_LIST_BIT(list, T) | (uint64_t)1 << TIDE_INDEX(list, T)

// call(arguments..., id, pointer) from a type's name, followed or not by a value.
#define TIDE_PP_STORE(call, arguments, ...) \
    TIDE_PP_IF_END(TIDE_PP_SECOND(__VA_ARGS__, TIDE_PP_END, ~), TIDE_PP_STORE_DEFAULT, TIDE_PP_STORE_VALUE)( \
        call, arguments, __VA_ARGS__)
#define TIDE_PP_STORE_DEFAULT(call, arguments, T) call(TIDE_PP_OPEN arguments, TIDE_ID(T), NULL)
#if defined(__cplusplus)
#define TIDE_PP_STORE_VALUE(call, arguments, T, ...) \
    call(TIDE_PP_OPEN arguments, TIDE_ID(T), tide_detail::value_must_have_the_named_type<T>(__VA_ARGS__))
#elif defined(__GNUC__)
// GCC says only "invalid initializer" of the variable below, so the array is there to make it name the wrong type.
#ifdef __clang__
#define TIDE_PP_EXPLAIN(T, ...)
#else
#define TIDE_PP_EXPLAIN(T, ...) (void)sizeof((const T[1]){__VA_ARGS__});
#endif
// Unlike an array's initialiser, a variable's does not let a value stand for the struct's first field.
#define TIDE_PP_STORE_VALUE(call, arguments, T, ...) __extension__({ \
        const T tide_value_must_have_the_named_type = __VA_ARGS__; \
        TIDE_PP_EXPLAIN(T, __VA_ARGS__) \
        call(TIDE_PP_OPEN arguments, TIDE_ID(T), &tide_value_must_have_the_named_type); \
    })
#else
#define TIDE_PP_STORE_VALUE(call, arguments, T, ...) call(TIDE_PP_OPEN arguments, TIDE_ID(T), (const T[1]){__VA_ARGS__})
#endif

// The same for a link, whose target stands between the type and the value.
#define TIDE_PP_LINK(world, source, R, ...) \
    TIDE_PP_IF_END(TIDE_PP_SECOND(__VA_ARGS__, TIDE_PP_END, ~), TIDE_PP_LINK_DEFAULT, TIDE_PP_LINK_VALUE)( \
        world, source, R, __VA_ARGS__)
#define TIDE_PP_LINK_DEFAULT(world, source, R, target) tide_link_id(world, source, TIDE_ID(R), target, NULL)
#define TIDE_PP_LINK_VALUE(world, source, R, target, ...) \
    TIDE_PP_STORE_VALUE(tide_detail_link, (world, source, target), R, __VA_ARGS__)

// A term's word gives its access. Any other word is reported as an undeclared TIDE_TERM_ name.
#define TIDE_TERM_read TIDE_READ
#define TIDE_TERM_write TIDE_WRITE
#define TIDE_TERM_optional_read TIDE_OPTIONAL_READ
#define TIDE_TERM_optional_write TIDE_OPTIONAL_WRITE
#define TIDE_TERM_with TIDE_WITH
#define TIDE_TERM_without TIDE_WITHOUT
#define TIDE_TERM_any_of TIDE_ANY_OF
#define TIDE_TERM_changed TIDE_CHANGED
#define TIDE_TERM_added TIDE_ADDED
#define TIDE_TERM_changed_any TIDE_CHANGED_ANY
#define TIDE_TERM_read_via TIDE_READ
#define TIDE_TERM_write_via TIDE_WRITE
#define TIDE_TERM_optional_read_via TIDE_OPTIONAL_READ
#define TIDE_TERM_optional_write_via TIDE_OPTIONAL_WRITE
#define TIDE_PP_TERM_DESCRIBE(c, word, T, ...) \
    {&tide_type_of_##T, TIDE_TERM_##word, TIDE_PP_SECOND(TIDE_PP_VIA_##word, TIDE_PP_NO_VIA, ~)(__VA_ARGS__)},
#define TIDE_PP_NO_VIA(...) NULL
#define TIDE_PP_VIA(name, R, end) &tide_type_of_##R
#define TIDE_PP_VIA_read_via ~, TIDE_PP_VIA
#define TIDE_PP_VIA_write_via ~, TIDE_PP_VIA
#define TIDE_PP_VIA_optional_read_via ~, TIDE_PP_VIA
#define TIDE_PP_VIA_optional_write_via ~, TIDE_PP_VIA

// pass(the pointer's type, its name, how to reach a row) for a term that has a column.
#define TIDE_PP_TERM(pass, word, ...) TIDE_PP_SECOND(TIDE_PP_COLUMN_##word, TIDE_PP_SKIP, ~)(pass, __VA_ARGS__)
#define TIDE_PP_COLUMN_read ~, TIDE_TERM_READ_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_COLUMN_write ~, TIDE_TERM_WRITE_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_COLUMN_optional_read ~, TIDE_TERM_OPTIONAL_READ_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_COLUMN_optional_write ~, TIDE_TERM_OPTIONAL_WRITE_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_COLUMN_read_via ~, TIDE_PP_READ_VIA
#define TIDE_PP_COLUMN_write_via ~, TIDE_PP_WRITE_VIA
#define TIDE_PP_COLUMN_optional_read_via ~, TIDE_PP_OPTIONAL_READ_VIA
#define TIDE_PP_COLUMN_optional_write_via ~, TIDE_PP_OPTIONAL_WRITE_VIA
#define TIDE_PP_READ_VIA(pass, T, name, R, end) pass(const T, name, TIDE_PP_ROW)
#define TIDE_PP_WRITE_VIA(pass, T, name, R, end) pass(T, name, TIDE_PP_ROW)
#define TIDE_PP_OPTIONAL_READ_VIA(pass, T, name, R, end) pass(const T, name, TIDE_PP_OPTIONAL_ROW)
#define TIDE_PP_OPTIONAL_WRITE_VIA(pass, T, name, R, end) pass(T, name, TIDE_PP_OPTIONAL_ROW)
#define TIDE_TERM_READ_TAKES_A_TYPE_AND_A_NAME(pass, T, name, end) pass(const T, name, TIDE_PP_ROW)
#define TIDE_TERM_WRITE_TAKES_A_TYPE_AND_A_NAME(pass, T, name, end) pass(T, name, TIDE_PP_ROW)
#define TIDE_TERM_OPTIONAL_READ_TAKES_A_TYPE_AND_A_NAME(pass, T, name, end) pass(const T, name, TIDE_PP_OPTIONAL_ROW)
#define TIDE_TERM_OPTIONAL_WRITE_TAKES_A_TYPE_AND_A_NAME(pass, T, name, end) pass(T, name, TIDE_PP_OPTIONAL_ROW)
#define TIDE_PP_ROW(column) column + row
#define TIDE_PP_OPTIONAL_ROW(column) column ? column + row : NULL
#define TIDE_PP_PARAMETER(T, name, at) , TIDE_PP_UNUSED T *name
#define TIDE_PP_FETCH(T, name, at) T *const tide_column_##name = (T *)*columns++;
#define TIDE_PP_ARGUMENT(T, name, at) , at(tide_column_##name)
#define TIDE_PP_FETCH_ROWS(T, name, at) void *const *const tide_rows_##name = *rows++;
#define TIDE_PP_GATHERED(T, name, at) , (T *)tide_rows_##name[row]

// The pointers are not `restrict`, because a body may reach the same component through the world.
#define TIDE_PP_BODY(name, terms) \
    static inline void tide_body_of_##name(TIDE_PP_UNUSED tide_batch *batch, TIDE_PP_UNUSED tide_world *world, \
        TIDE_PP_UNUSED tide_entity entity, TIDE_PP_UNUSED double dt TIDE_PP_EACH_IN(TIDE_PP_TERM, TIDE_PP_PARAMETER, terms))

#define TIDE_PP_SYSTEM(name, terms) \
    TIDE_PP_BODY(name, terms); \
    TIDE_PP_UNUSED static void tide_gathered_of_##name(tide_batch *batch) { \
        TIDE_PP_UNUSED void *const *const *rows = batch->rows; \
        TIDE_PP_EACH_IN(TIDE_PP_TERM, TIDE_PP_FETCH_ROWS, terms) \
        const double dt = batch->dt; \
        size_t row = 0; \
        TIDE_PP_GUARD(tide_batch_fail(batch, "%s", tide_message); row++;, \
            for (; row < batch->limit; row++) \
                tide_body_of_##name(batch, batch->world, batch->entities[row], \
                                    dt TIDE_PP_EACH_IN(TIDE_PP_TERM, TIDE_PP_GATHERED, terms));) \
        batch->done = row; \
    } \
    TIDE_PP_UNUSED static void tide_each_of_##name(tide_batch *batch) { \
        if (batch->scattered && tide_batch_gather(batch)) { \
            tide_gathered_of_##name(batch); \
            return; \
        } \
        TIDE_PP_UNUSED void *const *columns = batch->columns; \
        TIDE_PP_EACH_IN(TIDE_PP_TERM, TIDE_PP_FETCH, terms) \
        const double dt = batch->dt; \
        size_t row = 0; \
        TIDE_PP_GUARD(tide_batch_fail(batch, "%s", tide_message); row++;, \
            for (; row < batch->limit; row++) \
                tide_body_of_##name(batch, batch->world, batch->entities[row], \
                                    dt TIDE_PP_EACH_IN(TIDE_PP_TERM, TIDE_PP_ARGUMENT, terms));) \
        batch->done = row; \
    } \
    TIDE_PP_CONST tide_detail_term tide_terms_of_##name[] = {TIDE_PP_EACH_IN(TIDE_PP_TERM_DESCRIBE, ~, terms)}; \
    TIDE_PP_ASSERT(TIDE_PP_LENGTH(tide_terms_of_##name) <= TIDE_MAX_TERMS, #name " has more terms than a query may"); \
    TIDE_PP_BODY(name, terms)

#define TIDE_PP_ADD_SYSTEM(world, name, ...) \
    tide_detail_add_system(world, #name, tide_terms_of_##name, TIDE_PP_LENGTH(tide_terms_of_##name), \
                           TIDE_PP_OPTIONS(tide_system_desc, .each = tide_each_of_##name, __VA_ARGS__))
#ifdef __cplusplus
#define TIDE_PP_OPTION(c, option) tide_object option;
#define TIDE_PP_NAMES(...) ([] { static constexpr const char *tide_names[] = {__VA_ARGS__}; return +tide_names; }())
#define TIDE_PP_OPTIONS(T, ...) [&] { T tide_object{}; \
        TIDE_PP_EACH(TIDE_PP_OPTION, ~, __VA_ARGS__ TIDE_PP_END) return tide_object; }()
#else
#define TIDE_PP_NAMES(...) ((const char *const[]){__VA_ARGS__})
#define TIDE_PP_OPTIONS(T, ...) (T){__VA_ARGS__}
#endif

// clang-format on

typedef struct tide_detail_term {
    const tide_type_desc *type;
    tide_access access;
    const tide_type_desc *via;
} tide_detail_term;

// What lets the typed macros take the tree as they take a listed relation.
typedef struct tide_child_of {
    char unused;
} tide_child_of;
TIDE_PP_UNUSED typedef char tide_listed_tide_child_of;
enum { tide_id_of_tide_child_of = TIDE_CHILD_OF };
TIDE_PP_CONST tide_type_desc tide_type_of_tide_child_of = TIDE_PP_OBJECT(tide_type_desc, TIDE_PP_PUT(name, "ChildOf"));

static inline tide_status tide_detail_declare(tide_world *world, const tide_type_desc *type, tide_type_id *id) {
    if (type != &tide_type_of_tide_child_of) return tide_type_declare(world, type, id);
    *id = TIDE_CHILD_OF;
    return TIDE_OK;
}

static inline tide_status tide_detail_link(tide_world *world, tide_entity source, tide_entity target,
                                           tide_type_id relation, const void *value) {
    return tide_link_id(world, source, relation, target, value);
}

// Declaring each type finds it by name and checks its layout, so one system serves worlds that gave it other ids.
static inline tide_status tide_detail_add_system(tide_world *world, const char *name, const tide_detail_term *typed,
                                                 size_t count, tide_system_desc desc) {
    tide_term terms[TIDE_MAX_TERMS];
    for (size_t i = 0; i < count; i++) {
        terms[i].access = typed[i].access;
        terms[i].name = NULL;
        terms[i].via = 0;
        tide_status status = tide_detail_declare(world, typed[i].type, &terms[i].type);
        if (status == TIDE_OK && typed[i].via) status = tide_detail_declare(world, typed[i].via, &terms[i].via);
        if (status != TIDE_OK) return status;
    }
    if (!desc.name) desc.name = name;
    desc.query.terms = terms;
    desc.query.term_count = count;
    return tide_system_declare(world, &desc, NULL);
}

#endif
