// No C++ exception may unwind through the core, so the callbacks that Tide's headers make catch them. Not for direct
// use.
//
// TIDE_PP_GUARD(failure, statements) runs the statements. If they throw it runs `failure`, which sees `tide_message`.
#ifndef TIDE_DETAIL_GUARD_H
#define TIDE_DETAIL_GUARD_H

// clang-format off
#if defined(__cplusplus) && (defined(__cpp_exceptions) || defined(_CPPUNWIND))

extern "C++" {
#include <exception>

namespace tide_detail {
// The message of the exception that is being handled, which lasts until its handler ends.
inline const char *current_message() {
    try {
        throw;
    } catch (const std::exception &caught) {
        return caught.what();
    } catch (...) {
        return "an exception that is no std::exception";
    }
}
}
}

#define TIDE_PP_EXCEPTIONS 1
#define TIDE_PP_GUARD(failure, ...) \
    try { __VA_ARGS__ } catch (...) { const char *tide_message = ::tide_detail::current_message(); failure }

#else

#define TIDE_PP_EXCEPTIONS 0
#define TIDE_PP_GUARD(failure, ...) __VA_ARGS__

#endif
// clang-format on

#endif
