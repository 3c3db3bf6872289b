// What the type macros of tide/typed.h expand to. Not for direct use.
//
// Each leaves two names for its type T: the descriptor tide_type_of_T, and the constant tide_builtin_of_T, which is
// zero unless T is another name for a built-in type.
#ifndef TIDE_DETAIL_DESCRIBE_H
#define TIDE_DETAIL_DESCRIBE_H

#include <tide/detail/preprocess.h>
#include <tide/detail/trivial.h>

// clang-format off

// A C type as a tide_type_ref. Only its first word can be pasted, and that tells whether it is built in.
#define TIDE_PP_REF(member, T) TIDE_PP_SECOND(TIDE_PP_WORD_##T, TIDE_PP_REF_DECLARED, ~)(member, T)
#define TIDE_PP_REF_DECLARED(member, T) \
    TIDE_PP_PUT(member.id, tide_builtin_of_##T) \
    TIDE_PP_PUT(member.desc, (int)tide_builtin_of_##T != 0 ? NULL : &tide_type_of_##T)
#define TIDE_PP_REF_BUILTIN(member, T) TIDE_PP_PUT(member.id, TIDE_PP_KIND_OF(T))
#define TIDE_PP_REF_ENTITY(member, T) TIDE_PP_PUT(member.id, TIDE_ENTITY + 0 * TIDE_PP_KIND_OF(T))
#define TIDE_PP_WORD_tide_entity ~, TIDE_PP_REF_ENTITY,
#define TIDE_PP_BUILTIN ~, TIDE_PP_REF_BUILTIN,
#define TIDE_PP_WORD_tide_string TIDE_PP_BUILTIN
#define TIDE_PP_WORD_tide_any TIDE_PP_BUILTIN
#define TIDE_PP_WORD_bool TIDE_PP_BUILTIN
#define TIDE_PP_WORD__Bool TIDE_PP_BUILTIN
#define TIDE_PP_WORD_float TIDE_PP_BUILTIN
#define TIDE_PP_WORD_double TIDE_PP_BUILTIN
#define TIDE_PP_WORD_char TIDE_PP_BUILTIN
#define TIDE_PP_WORD_short TIDE_PP_BUILTIN
#define TIDE_PP_WORD_int TIDE_PP_BUILTIN
#define TIDE_PP_WORD_long TIDE_PP_BUILTIN
#define TIDE_PP_WORD_signed TIDE_PP_BUILTIN
#define TIDE_PP_WORD_unsigned TIDE_PP_BUILTIN
#define TIDE_PP_WORD_size_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_int8_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_int16_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_int32_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_int64_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_uint8_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_uint16_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_uint32_t TIDE_PP_BUILTIN
#define TIDE_PP_WORD_uint64_t TIDE_PP_BUILTIN

// Walks up to twelve attributes, each `(key, arguments...)`, for one of the passes below. T is a field's type, and
// `at` names its default. Every list of attributes that is passed around here ends in TIDE_PP_END.
#define TIDE_PP_ATTRIBUTES(pass, T, at, ...) \
    TIDE_PP_ATTRIBUTES_(pass, T, at, __VA_ARGS__, TIDE_PP_ENDS, TIDE_PP_ENDS, TIDE_PP_ENDS)
#define TIDE_PP_ATTRIBUTES_(...) TIDE_PP_TWELVE(__VA_ARGS__)
#define TIDE_PP_TWELVE(p, T, at, a, b, c, d, e, f, g, h, i, j, k, l, more, ...) \
    TIDE_PP_THREE(p, T, at, a, b, c) TIDE_PP_THREE(p, T, at, d, e, f) TIDE_PP_THREE(p, T, at, g, h, i) \
    TIDE_PP_THREE(p, T, at, j, k, l) TIDE_PP_IF_END(more, , TIDE_TOO_MANY_ATTRIBUTES)
#define TIDE_PP_THREE(p, T, at, a, b, c) TIDE_PP_VISIT(p, T, at, a) TIDE_PP_VISIT(p, T, at, b) TIDE_PP_VISIT(p, T, at, c)
#define TIDE_PP_VISIT(p, T, at, x) TIDE_PP_IF_END(x, TIDE_PP_SKIP, TIDE_PP_CALL_INMOST)(p, T, at, TIDE_PP_OPEN x, )

// These passes look for one attribute each. The last argument that an attribute is given is empty.
#define TIDE_PP_PASS_DEFAULT(T, at, key, ...) TIDE_PP_SECOND(TIDE_PP_DEFAULT_##key, TIDE_PP_SKIP, ~)(T, at, __VA_ARGS__)
#define TIDE_PP_DEFAULT_default ~, TIDE_PP_DEFAULT
#define TIDE_PP_DEFAULT(T, at, ...) TIDE_PP_SECOND(TIDE_PP_TEXTUAL_##T, TIDE_PP_CONSTANT, ~)(T, at, __VA_ARGS__)
// The second declarator is there to follow the last comma. Braces would too, but let a value stand for a first field.
#define TIDE_PP_CONSTANT(T, at, ...) TIDE_PP_CONST T at = __VA_ARGS__ *const at##_end = NULL;
// A string's default with no comma in it is a literal.
#define TIDE_PP_TEXTUAL_tide_string ~, TIDE_PP_TEXTUAL
#define TIDE_PP_TEXTUAL(T, at, ...) \
    TIDE_PP_IF_END(TIDE_PP_THIRD(__VA_ARGS__, TIDE_PP_END, ~), TIDE_PP_LITERAL, TIDE_PP_CONSTANT)(T, at, __VA_ARGS__)
#define TIDE_PP_LITERAL(T, at, literal, end) TIDE_PP_CONST T at = TIDE_TEXT(literal);
#define TIDE_PP_PASS_ALIGN(T, at, key, ...) TIDE_PP_SECOND(TIDE_PP_ALIGN_##key, TIDE_PP_SKIP, ~)(__VA_ARGS__)
#define TIDE_PP_ALIGN_align ~, TIDE_PP_ALIGN
#define TIDE_PP_ALIGN(bytes, end) TIDE_PP_ALIGNAS(bytes)
#define TIDE_PP_PASS_VALUE(T, at, key, ...) TIDE_PP_SECOND(TIDE_PP_VALUE_##key, TIDE_PP_SKIP, ~)(__VA_ARGS__)
#define TIDE_PP_VALUE_value ~, TIDE_PP_VALUE
#define TIDE_PP_VALUE(number, end) = (number)
#define TIDE_PP_PASS_NAME(T, at, key, ...) TIDE_PP_SECOND(TIDE_PP_NAME_##key, TIDE_PP_SKIP, ~)(__VA_ARGS__)
#define TIDE_PP_NAME_name ~, TIDE_PP_NAME
#define TIDE_PP_NAME(text, end) 1 ? (text) :

// This pass fills in a descriptor, and does not compile if it meets an attribute that is unknown or out of place.
#define TIDE_PP_PASS_PUT(place, at, key, ...) \
    TIDE_PP_SECOND(place##_##key, TIDE_ATTRIBUTE_##key, ~)(at, __VA_ARGS__)
#define TIDE_PP_ON_NEW_FIELD_align ~, TIDE_PP_SKIP
#define TIDE_PP_ON_NEW_FIELD_default ~, TIDE_PP_PUT_DEFAULT
#define TIDE_PP_ON_OLD_FIELD_default ~, TIDE_PP_PUT_DEFAULT
#define TIDE_PP_ON_NEW_MEMBER_value ~, TIDE_PP_SKIP
#define TIDE_PP_PUT_DEFAULT(at, ...) TIDE_PP_PUT(default_value, &at)
#define TIDE_ATTRIBUTE_align(...) TIDE_PP_PUT(align_is_for_fields_that_the_macro_declares, 0)
#define TIDE_ATTRIBUTE_value(...) TIDE_PP_PUT(value_is_for_members_of_TIDE_ENUM, 0)
#define TIDE_ATTRIBUTE_default(...) TIDE_PP_PUT(default_is_for_fields, 0)
#define TIDE_ATTRIBUTE_name(...)
#define TIDE_ATTRIBUTE_was(at, text, end) TIDE_PP_PUT(attributes.was, text)
#define TIDE_ATTRIBUTE_label(at, text, end) TIDE_PP_PUT(attributes.label, text)
#define TIDE_ATTRIBUTE_tooltip(at, text, end) TIDE_PP_PUT(attributes.tooltip, text)
#define TIDE_ATTRIBUTE_category(at, text, end) TIDE_PP_PUT(attributes.category, text)
#define TIDE_ATTRIBUTE_readonly(at, end) TIDE_PP_PUT(attributes.readonly, true)
#define TIDE_ATTRIBUTE_transient(at, end) TIDE_PP_PUT(attributes.transient, true)
#define TIDE_ATTRIBUTE_hidden(at, end) TIDE_PP_PUT(attributes.hidden, true)
#define TIDE_ATTRIBUTE_relation(at, end) TIDE_PP_PUT(attributes.relation, true)
#define TIDE_ATTRIBUTE_exclusive(at, end) TIDE_PP_PUT(attributes.exclusive, true)
#define TIDE_ATTRIBUTE_symmetric(at, end) TIDE_PP_PUT(attributes.symmetric, true)
#define TIDE_ATTRIBUTE_cascade(at, end) TIDE_PP_PUT(attributes.cascade, true)
#define TIDE_ATTRIBUTE_min(at, number, end) TIDE_PP_PUT(attributes.min, {true, (double)(number)})
#define TIDE_ATTRIBUTE_max(at, number, end) TIDE_PP_PUT(attributes.max, {true, (double)(number)})
#define TIDE_ATTRIBUTE_step(at, number, end) TIDE_PP_PUT(attributes.step, {true, (double)(number)})
#define TIDE_ATTRIBUTE_traits(at, array, end) \
    TIDE_PP_PUT(attributes.traits, array) TIDE_PP_PUT(attributes.trait_count, TIDE_PP_LENGTH(array))
#define TIDE_ATTRIBUTE_required(at, names, end) \
    TIDE_PP_PUT(attributes.required, names) TIDE_PP_PUT(attributes.required_count, TIDE_PP_LENGTH(names))
#define TIDE_ATTRIBUTE_hook(at, which, function, end) TIDE_PP_PUT(hooks.which, function)
#define TIDE_ATTRIBUTE_context(at, pointer, end) TIDE_PP_PUT(context, pointer)
#define TIDE_ATTRIBUTE_list_ops(at, pointer, end) TIDE_PP_PUT(list_ops, pointer)
#define TIDE_ATTRIBUTE_map_ops(at, pointer, end) TIDE_PP_PUT(map_ops, pointer)
#define TIDE_ATTRIBUTE_proxy(at, T, end) TIDE_PP_REF(proxy, T)
#define TIDE_ATTRIBUTE_element(at, T, end) TIDE_PP_REF(element, T)
#define TIDE_ATTRIBUTE_key(at, T, end) TIDE_PP_REF(key, T)

#define TIDE_PP_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

// The name and attributes of a type, a field or a member.
#define TIDE_PP_NAMED(text, place, at, ...) \
    TIDE_PP_PUT(name, TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_NAME, ~, ~, __VA_ARGS__) text) \
    TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_PUT, place, at, __VA_ARGS__)

#define TIDE_PP_DESCRIPTOR(T, of_kind, ...) \
    enum { tide_builtin_of_##T = 0 }; \
    TIDE_PP_CONST tide_type_desc tide_type_of_##T = TIDE_PP_OBJECT(tide_type_desc, TIDE_PP_PUT(kind, of_kind) __VA_ARGS__)
#define TIDE_PP_LAYOUT(T) TIDE_PP_PUT(size, sizeof(T)) TIDE_PP_PUT(align, TIDE_PP_ALIGNOF(T))

// m(items, T, attributes...), for a `head` that is a name, or a name and attributes in parentheses.
#define TIDE_PP_TYPE(m, head, ...) TIDE_PP_CALL(m, (__VA_ARGS__), TIDE_PP_ITEMS(head), TIDE_PP_END)

// m(S, the item's contents...) for each item, where `items` is in parentheses.
#define TIDE_PP_EACH_IN(m, S, items) TIDE_PP_EACH(TIDE_PP_ITEM, (m, S), TIDE_PP_OPEN items)
#define TIDE_PP_ITEM(c, x) TIDE_PP_ITEM_(TIDE_PP_OPEN c, TIDE_PP_ITEMS(x), TIDE_PP_END)
#define TIDE_PP_ITEM_(...) TIDE_PP_CALL_INNER(__VA_ARGS__)

// Fields: (T, f, attributes...). To offsetof, `f[5]` is one element, so such a field would lose the rest.
#define TIDE_PP_FIELD_SINGLE(S, T, f, ...) \
    TIDE_PP_ASSERT(TIDE_PP_IS_NAME(tide_field_##f), #S "." #f " needs an array type, declared with TIDE_ARRAY");
#define TIDE_PP_FIELD_DECLARE(S, T, f, ...) TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_ALIGN, ~, ~, __VA_ARGS__) T f;
#define TIDE_PP_FIELD_DEFAULT(S, T, f, ...) \
    TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_DEFAULT, T, tide_default_of_##S##_##f, __VA_ARGS__)
#define TIDE_PP_FIELD_DESCRIBE(...) TIDE_PP_FIELD(TIDE_PP_ON_NEW_FIELD, __VA_ARGS__)
#define TIDE_PP_OLD_FIELD_DESCRIBE(...) TIDE_PP_FIELD(TIDE_PP_ON_OLD_FIELD, __VA_ARGS__)
#define TIDE_PP_FIELD(place, S, T, f, ...) \
    TIDE_PP_OBJECT(tide_field_desc, TIDE_PP_NAMED(#f, place, tide_default_of_##S##_##f, __VA_ARGS__) \
                   TIDE_PP_PUT(offset, offsetof(S, f)) TIDE_PP_REF(type, T)),

// The fields of a struct that is declared elsewhere: as above and checked, or a bare name whose type is deduced.
#define TIDE_PP_OLD_CHECK(S, x) TIDE_PP_IF_TUPLE(x, TIDE_PP_TYPED_CHECK, TIDE_PP_BARE_CHECK)(S, x)
#define TIDE_PP_OLD_DESCRIBE(S, x) TIDE_PP_IF_TUPLE(x, TIDE_PP_TYPED_DESCRIBE, TIDE_PP_BARE_DESCRIBE)(S, x)
#define TIDE_PP_TYPED_CHECK(S, x) TIDE_PP_ITEM((TIDE_PP_FIELD_CHECK, S), x)
#define TIDE_PP_TYPED_DESCRIBE(S, x) TIDE_PP_ITEM((TIDE_PP_OLD_FIELD_DESCRIBE, S), x)
#define TIDE_PP_FIELD_CHECK(S, T, f, ...) \
    TIDE_PP_FIELD_SINGLE(S, T, f, ~) \
    TIDE_PP_ASSERT(TIDE_PP_POINTS_TO(&((S *)0)->f, T), #S "." #f " is not of type " #T); \
    TIDE_PP_FIELD_DEFAULT(S, T, f, __VA_ARGS__)
#define TIDE_PP_BARE_CHECK(S, f) \
    TIDE_PP_FIELD_SINGLE(S, ~, f, ~) \
    TIDE_PP_ASSERT(TIDE_PP_KIND_AT(&((S *)0)->f) != 0, #S "." #f " is not of a built-in type; write (Type, " #f ")");
#define TIDE_PP_BARE_DESCRIBE(S, f) \
    TIDE_PP_OBJECT(tide_field_desc, TIDE_PP_PUT(name, #f) TIDE_PP_PUT(offset, offsetof(S, f)) \
                   TIDE_PP_PUT(type.id, TIDE_PP_KIND_AT(&((S *)0)->f))),

#define TIDE_PP_WITH_FIELDS(S, of_kind, described, ...) \
    TIDE_PP_CONST tide_field_desc tide_fields_of_##S[] = {TIDE_PP_OPEN described}; \
    TIDE_PP_DESCRIPTOR(S, of_kind, TIDE_PP_NAMED(#S, TIDE_PP_ON_TYPE, ~, __VA_ARGS__) TIDE_PP_LAYOUT(S) \
                       TIDE_PP_PUT(fields, tide_fields_of_##S) TIDE_PP_PUT(field_count, TIDE_PP_LENGTH(tide_fields_of_##S)))

#define TIDE_PP_STRUCT(items, S, ...) \
    TIDE_PP_EACH_IN(TIDE_PP_FIELD_SINGLE, S, items) \
    typedef struct S { TIDE_PP_EACH_IN(TIDE_PP_FIELD_DECLARE, S, items) } S; \
    TIDE_PP_EACH_IN(TIDE_PP_FIELD_DEFAULT, S, items) \
    TIDE_PP_WITH_FIELDS(S, TIDE_KIND_STRUCT, (TIDE_PP_EACH_IN(TIDE_PP_FIELD_DESCRIBE, S, items)), __VA_ARGS__)

#define TIDE_PP_REFLECT(items, S, ...) \
    TIDE_PP_REQUIRE_COPYABLE_STRUCT(items, S, __VA_ARGS__) \
    TIDE_PP_EACH(TIDE_PP_OLD_CHECK, S, TIDE_PP_OPEN items) \
    TIDE_PP_WITH_FIELDS(S, TIDE_KIND_STRUCT, (TIDE_PP_EACH(TIDE_PP_OLD_DESCRIBE, S, TIDE_PP_OPEN items)), __VA_ARGS__)

#define TIDE_PP_CASE(S, T, f, ...) S##_##f,
#define TIDE_PP_VARIANT(items, S, ...) \
    TIDE_PP_EACH_IN(TIDE_PP_FIELD_SINGLE, S, items) \
    enum { TIDE_PP_EACH_IN(TIDE_PP_CASE, S, items) }; \
    typedef struct S { uint32_t which; union { TIDE_PP_EACH_IN(TIDE_PP_FIELD_DECLARE, S, items) }; } S; \
    TIDE_PP_EACH_IN(TIDE_PP_FIELD_DEFAULT, S, items) \
    TIDE_PP_WITH_FIELDS(S, TIDE_KIND_VARIANT, (TIDE_PP_EACH_IN(TIDE_PP_FIELD_DESCRIBE, S, items)), __VA_ARGS__)

#define TIDE_PP_TAG(items, S, ...) \
    typedef struct S { char unused; } S; \
    TIDE_PP_DESCRIPTOR(S, TIDE_KIND_STRUCT, TIDE_PP_NAMED(#S, TIDE_PP_ON_TYPE, ~, __VA_ARGS__))

// Members of enums and flags: (m, attributes...).
#define TIDE_PP_MEMBER_DECLARE(E, m, ...) E##_##m TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_VALUE, ~, ~, __VA_ARGS__),
#define TIDE_PP_BIT_NUMBER(E, m, ...) tide_bit_of_##E##_##m,
#define TIDE_PP_BIT_DECLARE(E, m, ...) E##_##m = 1 << tide_bit_of_##E##_##m,
#define TIDE_PP_MEMBER_DESCRIBE(E, m, ...) TIDE_PP_MEMBER(#m, TIDE_PP_ON_NEW_MEMBER, E##_##m, __VA_ARGS__)
#define TIDE_PP_BIT_DESCRIBE(E, m, ...) TIDE_PP_MEMBER(#m, TIDE_PP_ON_BIT, E##_##m, __VA_ARGS__)
#define TIDE_PP_OLD_MEMBER_DESCRIBE(E, m, ...) TIDE_PP_MEMBER(#m, TIDE_PP_ON_OLD_MEMBER, m, __VA_ARGS__)
#define TIDE_PP_MEMBER(text, place, constant, ...) \
    TIDE_PP_OBJECT(tide_member, TIDE_PP_NAMED(text, place, ~, __VA_ARGS__) TIDE_PP_PUT(value, (int64_t)(constant))),

#define TIDE_PP_WITH_MEMBERS(E, of_kind, integer, describe, items, ...) \
    TIDE_PP_CONST tide_member tide_members_of_##E[] = {TIDE_PP_EACH_IN(describe, E, items)}; \
    TIDE_PP_DESCRIPTOR(E, of_kind, TIDE_PP_NAMED(#E, TIDE_PP_ON_TYPE, ~, __VA_ARGS__) TIDE_PP_LAYOUT(E) TIDE_PP_PUT(element.id, integer) \
                       TIDE_PP_PUT(members, tide_members_of_##E) \
                       TIDE_PP_PUT(member_count, TIDE_PP_LENGTH(tide_members_of_##E)))

#define TIDE_PP_ENUM(items, E, ...) \
    typedef enum E { TIDE_PP_EACH_IN(TIDE_PP_MEMBER_DECLARE, E, items) } E; \
    TIDE_PP_WITH_MEMBERS(E, TIDE_KIND_ENUM, TIDE_PP_ENUM_INTEGER(E), TIDE_PP_MEMBER_DESCRIBE, items, __VA_ARGS__)
#define TIDE_PP_REFLECT_ENUM(items, E, ...) \
    TIDE_PP_WITH_MEMBERS(E, TIDE_KIND_ENUM, TIDE_PP_ENUM_INTEGER(E), TIDE_PP_OLD_MEMBER_DESCRIBE, items, __VA_ARGS__)
// An int-sized enum is i32 whatever sign the compiler chose, as a script's is. A smaller one keeps its sign.
#define TIDE_PP_ENUM_INTEGER(E) TIDE_PP_SIZED(sizeof(E) < 4 && (int)(E)-1 > 0 ? TIDE_U8 : TIDE_I8, E)

#define TIDE_PP_FLAGS(items, E, ...) \
    typedef uint32_t E; \
    enum { TIDE_PP_EACH_IN(TIDE_PP_BIT_NUMBER, E, items) tide_bits_of_##E }; \
    TIDE_PP_ASSERT(tide_bits_of_##E <= 31, #E " has more than the 31 flags that C's enum constants can hold"); \
    enum { TIDE_PP_EACH_IN(TIDE_PP_BIT_DECLARE, E, items) }; \
    TIDE_PP_WITH_MEMBERS(E, TIDE_KIND_FLAGS, TIDE_U32, TIDE_PP_BIT_DESCRIBE, items, __VA_ARGS__)

#define TIDE_PP_CUSTOM(T, of_kind, ...) \
    TIDE_PP_REQUIRE_COPYABLE(T, __VA_ARGS__) \
    TIDE_PP_DESCRIPTOR(T, of_kind, TIDE_PP_NAMED(#T, TIDE_PP_ON_TYPE, ~, __VA_ARGS__) TIDE_PP_LAYOUT(T))

// clang-format on

#endif
