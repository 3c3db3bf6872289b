// The types that the lambdas of tide/tide.hpp take as parameters, and its options. Include that header, not this one.
#ifndef TIDE_DETAIL_PARAMETERS_HPP
#define TIDE_DETAIL_PARAMETERS_HPP

#include <tide/detail/class.hpp>

namespace tide {

class world_ref;

// The system's seconds. It is zero in a loop.
struct dt {
    double seconds;
    constexpr operator double() const { return seconds; }
};

// Terms that only filter. A parameter of one of these types needs no name.
template <tide_access access, class... T> struct filter {};
template <class... T> using with = filter<TIDE_WITH, T...>;
template <class... T> using without = filter<TIDE_WITHOUT, T...>;
template <class... T> using any_of = filter<TIDE_ANY_OF, T...>;
template <class... T> using changed = filter<TIDE_CHANGED, T...>;
template <class... T> using changed_any = filter<TIDE_CHANGED_ANY, T...>;
template <class... T> using added = filter<TIDE_ADDED, T...>;

namespace detail {
template <class T> struct pointer {
    T *value;
    T &operator*() const { return *value; }
    T *operator->() const { return value; }
};
} // namespace detail

// Makes a system run for each event of the type.
template <class T> struct event : detail::pointer<const T> {};

// A resource to write, or with `const T` to read. If the world lacks it, that is the system's error.
template <class T> struct resource : detail::pointer<T> {};

// The value that a `replace` observer's component had before.
template <class T> struct old : detail::pointer<const T> {};

// A tide_lookup for one type: `get` is world_ref::get, inlined.
template <class T> class lookup {
  public:
    explicit lookup(const tide_lookup &of) : handle(of) {}
    const T *get(entity e) const {
        return static_cast<const T *>(tide_detail_lookup(&handle, e, handle.type, sizeof(T)));
    }

  private:
    tide_lookup handle;
};

// Of a system or a query: tide::options().phase(TIDE_RENDER).after("move"). Each method sets the member of
// tide_system_desc with its name, and `desc` has the others. Names must last until the declaration.
struct options {
    tide_system_desc desc{};
    std::vector<const char *> earlier, later;
    struct key {
        const tide_type_desc *type;
        const char *path;
        bool descending;
    };
    std::vector<key> keys;

    options &phase(tide_phase value) { return desc.phase = value, *this; }
    options &after(const char *name) { return earlier.push_back(name), *this; }
    options &before(const char *name) { return later.push_back(name), *this; }
    options &every(double seconds) { return desc.every = seconds, *this; }
    options &parallel() { return desc.parallel = true, *this; }
    template <class T> options &order(const char *field, bool descending = false) {
        return keys.push_back({detail::struct_of<T>(), field, descending}), *this;
    }
    options &parents_first() { return desc.query.parents_first = true, *this; }
};

} // namespace tide

#endif
