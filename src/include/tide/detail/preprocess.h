// Preprocessor tools for tide/typed.h, and the places where C and C++ spell a thing differently. Not for direct use.
//
// ISO C wants an argument for every `...`, so calls end in a spare one: `~`, or TIDE_PP_END where a list is walked.
#ifndef TIDE_DETAIL_PREPROCESS_H
#define TIDE_DETAIL_PREPROCESS_H

#include <tide/type.h>

// clang-format off
#define TIDE_PP_CAT(a, b) TIDE_PP_CAT_(a, b)
#define TIDE_PP_CAT_(a, b) a##b
#define TIDE_PP_OPEN(...) __VA_ARGS__
#define TIDE_PP_SKIP(...)

// Calls `m` once its arguments are expanded. A macro cannot expand inside itself, so each depth has its own.
#define TIDE_PP_CALL(m, ...) m(__VA_ARGS__)
#define TIDE_PP_CALL_INNER(m, ...) m(__VA_ARGS__)
#define TIDE_PP_CALL_INMOST(m, ...) m(__VA_ARGS__)

// The way to choose: TIDE_PP_SECOND(probe, otherwise, ~) is `otherwise`, unless the probe expands to `~, chosen`.
#define TIDE_PP_SECOND(...) TIDE_PP_SECOND_(__VA_ARGS__)
#define TIDE_PP_SECOND_(a, b, ...) b
#define TIDE_PP_THIRD(a, b, c, ...) c
#define TIDE_PP_END(chosen) ~, chosen
#define TIDE_PP_IF_END(x, yes, no) TIDE_PP_SECOND(x(yes), no, ~)
#define TIDE_PP_IF_TUPLE(x, yes, no) TIDE_PP_CAT(TIDE_PP_IF_, TIDE_PP_SECOND(TIDE_PP_IS_TUPLE x, 0, ~))(yes, no)
#define TIDE_PP_IS_TUPLE(...) ~, 1
#define TIDE_PP_IF_0(yes, no) no
#define TIDE_PP_IF_1(yes, no) yes

// The contents of `(a, b)`, or a bare `a` itself.
#define TIDE_PP_ITEMS(x) TIDE_PP_IF_TUPLE(x, TIDE_PP_OPEN, ) x

// m(c, item) for each of up to 256 items, sixteen to a level.
#define TIDE_PP_EACH(m, c, ...) TIDE_PP_1(m, c, __VA_ARGS__, TIDE_PP_ENDS, TIDE_PP_ENDS, TIDE_PP_ENDS, TIDE_PP_ENDS)
#define TIDE_PP_ENDS TIDE_PP_END, TIDE_PP_END, TIDE_PP_END, TIDE_PP_END, TIDE_PP_END
#define TIDE_PP_ONE(m, c, x) TIDE_PP_IF_END(x, TIDE_PP_SKIP, m)(c, x)
#define TIDE_PP_FOUR(m, c, w, x, y, z) TIDE_PP_ONE(m, c, w) TIDE_PP_ONE(m, c, x) TIDE_PP_ONE(m, c, y) TIDE_PP_ONE(m, c, z)
#define TIDE_PP_HEAD(m, c, a, b, d, e, f, g, h, i, j, k, l, n, o, p, q, r, ...) TIDE_PP_FOUR(m, c, a, b, d, e) \
    TIDE_PP_FOUR(m, c, f, g, h, i) TIDE_PP_FOUR(m, c, j, k, l, n) TIDE_PP_FOUR(m, c, o, p, q, r)
#define TIDE_PP_TAIL(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) __VA_ARGS__
#define TIDE_PP_GO(next, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) TIDE_PP_IF_END(q, TIDE_PP_SKIP, next)
#define TIDE_PP_1(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_2, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_2(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_3, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_3(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_4, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_4(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_5, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_5(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_6, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_6(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_7, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_7(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_8, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_8(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_9, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_9(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_10, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_10(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_11, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_11(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_12, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_12(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_13, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_13(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_14, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_14(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_15, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_15(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_PP_16, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
#define TIDE_PP_16(m, c, ...) TIDE_PP_HEAD(m, c, __VA_ARGS__) TIDE_PP_GO(TIDE_LIST_IS_TOO_LONG, __VA_ARGS__)(m, c, TIDE_PP_TAIL(__VA_ARGS__))
// clang-format on

#ifdef __GNUC__
#define TIDE_PP_UNUSED __attribute__((unused))
#define TIDE_PP_MAY_ALIAS __attribute__((may_alias))
#else
#define TIDE_PP_UNUSED
#define TIDE_PP_MAY_ALIAS
#endif

// The kind of a signed or unsigned integer type, by its size.
#define TIDE_PP_SIZED(first, T) ((int)(first) + (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4))

// A plain char is u8 everywhere, so that saves do not depend on the platform.
// clang-format off
#define TIDE_PP_NUMBERS(m) \
    m(bool, TIDE_BOOL) m(float, TIDE_F32) m(double, TIDE_F64) m(char, TIDE_U8) m(signed char, TIDE_I8) \
    m(unsigned char, TIDE_U8) m(short, TIDE_I16) m(unsigned short, TIDE_U16) m(int, TIDE_I32) m(unsigned, TIDE_U32) \
    m(long, TIDE_PP_SIZED(TIDE_I8, long)) m(unsigned long, TIDE_PP_SIZED(TIDE_U8, long)) m(long long, TIDE_I64) \
    m(unsigned long long, TIDE_U64) m(tide_string, TIDE_STRING) m(tide_any, TIDE_ANY)

// Each language defines:
//   TIDE_PP_OBJECT(T, puts)          a constant T whose other members are zero; each put is TIDE_PP_PUT(member, value)
//   TIDE_PP_KIND_AT(pointer)         the built-in kind that it points to, or zero
//   TIDE_PP_KIND_OF(T)               the same for a type, after asserting that it has one
//   TIDE_PP_POINTS_TO(pointer, T)
//   TIDE_PP_IS_TYPEDEF(name)         `int(name)` is a parameter so named, unless the name is a type's
//   TIDE_PP_IS_NAME(declarator)      whether it is a bare name, and so leaves a parameter's type alone
//   TIDE_PP_LISTED(name, T, value)   `value`, after asserting that the typedef `name` is there
//   TIDE_PP_MASK(count, bits)        `bits` in the smallest type that has `count` of them
#ifdef __cplusplus

#define TIDE_PP_CONST TIDE_PP_UNUSED static constexpr
#define TIDE_PP_ASSERT static_assert
#define TIDE_PP_ALIGNAS alignas
#define TIDE_PP_ALIGNOF alignof
#define TIDE_PP_TYPEOF decltype
#define TIDE_PP_OBJECT(T, ...) [] { T tide_object{}; __VA_ARGS__ return tide_object; }()
#define TIDE_PP_PUT(member, ...) tide_object.member = __VA_ARGS__;
#define TIDE_PP_KIND_AT(pointer) tide_detail::kind<decltype(pointer)>
#define TIDE_PP_KIND_OF(T) tide_detail::builtin<T>::value
#define TIDE_PP_POINTS_TO(pointer, T) std::is_same_v<decltype(pointer), T *>
#define TIDE_PP_IS_TYPEDEF(name) (!std::is_same_v<void(int(name)), void(int)>)
#define TIDE_PP_IS_NAME(declarator) (std::is_same_v<void(int declarator), void(int)>)
#define TIDE_PP_LISTED(name, T, value) (tide_detail::listed<TIDE_PP_IS_TYPEDEF(name), T>::zero + (value))
#define TIDE_PP_MASK(count, bits) (static_cast<typename tide_detail::mask<count>::type>(bits))
#define TIDE_PP_KIND_CASE(T, of) template <> inline constexpr int kind<T *> = of;

extern "C++" {
#include <type_traits>

namespace tide_detail {
template <class T> inline constexpr int kind = 0;
TIDE_PP_NUMBERS(TIDE_PP_KIND_CASE)

template <class T> struct builtin {
    static constexpr int value = kind<T *>;
    static_assert(value != 0, "this type cannot be reflected");
};

template <bool is_listed, class T> struct listed {
    static_assert(is_listed, "this type is not in the typelist");
    static constexpr int zero = 0;
};

template <size_t count> struct mask {
    static_assert(count <= 64, "a typelist of more than 64 types has no masks");
    using type = std::conditional_t<count <= 8, uint8_t, std::conditional_t<count <= 16, uint16_t,
                                    std::conditional_t<count <= 32, uint32_t, uint64_t>>>;
};

template <class T> const T *value_must_have_the_named_type(const T &value) { return &value; }
}
}

#else

#define TIDE_PP_CONST TIDE_PP_UNUSED static const
#define TIDE_PP_ASSERT _Static_assert
#define TIDE_PP_ALIGNAS _Alignas
#define TIDE_PP_ALIGNOF _Alignof
#define TIDE_PP_TYPEOF __typeof__
#define TIDE_PP_OBJECT(T, ...) {__VA_ARGS__}
#define TIDE_PP_PUT(member, ...) .member = __VA_ARGS__,
#define TIDE_PP_KIND_AT(pointer) _Generic(pointer, TIDE_PP_NUMBERS(TIDE_PP_KIND_CASE) default: 0)
#define TIDE_PP_KIND_OF(T) \
    (TIDE_PP_ZERO_IF(TIDE_PP_KIND_AT((T *)0) != 0, #T " cannot be reflected") + TIDE_PP_KIND_AT((T *)0))
#define TIDE_PP_POINTS_TO(pointer, T) _Generic(pointer, T *: 1, default: 0)
#define TIDE_PP_IS_TYPEDEF(name) _Generic((void (*)(int(name)))0, void (*)(int): 0, default: 1)
#define TIDE_PP_IS_NAME(declarator) _Generic((void (*)(int declarator))0, void (*)(int): 1, default: 0)
#define TIDE_PP_LISTED(name, T, value) (TIDE_PP_ZERO_IF(TIDE_PP_IS_TYPEDEF(name), #T " is not in the typelist") + (value))
#define TIDE_PP_MASK(count, bits) \
    _Generic((char (*)[TIDE_PP_ZERO_IF((count) <= 64, "a typelist of more than 64 types has no masks") + 1 + \
                       ((count) > 8) + ((count) > 16) + ((count) > 32)])0, \
             char (*)[1]: (uint8_t)(bits), char (*)[2]: (uint16_t)(bits), char (*)[3]: (uint32_t)(bits), \
             default: (uint64_t)(bits))
#define TIDE_PP_KIND_CASE(T, of) T *: of,
#define TIDE_PP_ZERO_IF(holds, message) (0 * (int)sizeof(struct { _Static_assert(holds, message); char unused; }))

#endif
// clang-format on

#endif
