// How the type macros of tide/typed.h refuse a C++ type that cannot be copied as bytes. Not for direct use.
#ifndef TIDE_DETAIL_TRIVIAL_H
#define TIDE_DETAIL_TRIVIAL_H

#include <tide/detail/preprocess.h>

// clang-format off
#ifdef __cplusplus

extern "C++" {
namespace tide_detail {
// Compilers print this in place of the whole condition.
template <bool holds> inline constexpr bool copyable = holds;

struct member {
    size_t offset, size;
    bool trivial;
};

// A member that is not trivial has a reflected type with hooks of its own. Those hooks look after the whole struct only
// if the members that are listed leave no room for another.
template <class S, size_t count> constexpr bool has_managed_members(const member (&members)[count]) {
    bool any = false;
    for (size_t i = 0; i <= count; i++) {
        size_t end = i < count ? members[i].offset + members[i].size : 0, next = sizeof(S);
        for (const member &other : members)
            if (other.offset >= end && other.offset < next) next = other.offset;
        if (next - end >= alignof(S)) return false;
        any = any || (i < count && !members[i].trivial);
    }
    return any;
}
}
}

#define TIDE_PP_PASS_HOOKED(T, at, key, ...) TIDE_PP_SECOND(TIDE_PP_HOOKED_##key, , ~)
#define TIDE_PP_HOOKED_hook ~, || true
#define TIDE_PP_MEMBER_AT(S, f) {offsetof(S, f), sizeof(S::f), std::is_trivially_copyable_v<decltype(S::f)>},
#define TIDE_PP_TYPED_MEMBER(S, x) TIDE_PP_CALL_INNER(TIDE_PP_TYPED_MEMBER_, S, TIDE_PP_OPEN x, ~)
#define TIDE_PP_TYPED_MEMBER_(S, T, f, ...) TIDE_PP_MEMBER_AT(S, f)
#define TIDE_PP_BARE_MEMBER(S, f) {offsetof(S, f), sizeof(S::f), true},
#define TIDE_PP_ANY_MEMBER(S, x) TIDE_PP_IF_TUPLE(x, TIDE_PP_TYPED_MEMBER, TIDE_PP_BARE_MEMBER)(S, x)

#define TIDE_PP_REQUIRE_COPYABLE_STRUCT(items, S, ...) \
    static_assert(tide_detail::copyable<(std::is_trivially_copyable_v<S> \
                      TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_HOOKED, ~, ~, __VA_ARGS__) || \
                      tide_detail::has_managed_members<S>({TIDE_PP_EACH(TIDE_PP_ANY_MEMBER, S, TIDE_PP_OPEN items)}))>, \
                  #S " cannot be copied as bytes; reflect it with TIDE_CLASS of tide/tide.hpp");
#define TIDE_PP_REQUIRE_COPYABLE(T, ...) \
    static_assert(std::is_trivially_copyable_v<T> TIDE_PP_ATTRIBUTES(TIDE_PP_PASS_HOOKED, ~, ~, __VA_ARGS__), \
                  #T " cannot be copied as bytes; give it hooks, or use tide/tide.hpp");

#else

#define TIDE_PP_REQUIRE_COPYABLE_STRUCT(...)
#define TIDE_PP_REQUIRE_COPYABLE(...)

#endif
// clang-format on

#endif
