// The descriptors of C++ types, and what TIDE_CLASS and its kin in tide/tide.hpp expand to. Not for direct use.
//
// A macro defines a function, tide_describe(tag<T>), which argument-dependent look-up finds in the namespace of T or in
// the global one. Each descriptor is built on first use and is constant from then on.
#ifndef TIDE_DETAIL_CLASS_HPP
#define TIDE_DETAIL_CLASS_HPP

#include <tide/detail/guard.h>
#include <tide/tide.h>
#include <tide/vector.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// As a base of `tag`, it makes the look-up search the global namespace.
struct tide_detail_global {};

namespace tide {

// What a call throws where the C API returns a failure.
class error : public std::runtime_error {
  public:
    error(tide_status code, const std::string &message) : std::runtime_error(message), status(code) {}
    tide_status status;
};

// An id with a type of its own, since C++ cannot tell a tide_entity from a uint64_t.
struct entity {
    tide_entity id = 0;
    constexpr entity() = default;
    constexpr entity(tide_entity given) : id(given) {}
    constexpr operator tide_entity() const { return id; }
};

namespace detail {

template <class T> struct tag : tide_detail_global {};
template <class...> inline constexpr bool never = false;

// Without exceptions, a failure ends the program with its message.
[[noreturn]] inline void raise(tide_status status, const std::string &message) {
#if TIDE_PP_EXCEPTIONS
    throw error(status, message);
#else
    std::fprintf(stderr, "tide: %s (status %d)\n", message.c_str(), static_cast<int>(status));
    std::abort();
#endif
}

// No exception may unwind through the core, so each callback runs its body in this. `fail` takes the message.
template <class Body, class Fail> inline void guarded(Body &&body, [[maybe_unused]] Fail &&fail) {
    TIDE_PP_GUARD(fail(tide_message);, body();)
}

// A hook has no world to leave a message in, and what a constructor throws is nearly always std::bad_alloc.
template <class Body> tide_status hook_status(Body &&body) {
    tide_status status = TIDE_OK;
    guarded(body, [&](const char *) { status = TIDE_NO_MEMORY; });
    return status;
}

template <class T> tide_hooks lifecycle_of() {
    tide_hooks hooks{};
    hooks.construct = [](const tide_type *, void *value) { return hook_status([&] { new (value) T(); }); };
    if constexpr (!std::is_trivially_copyable_v<T>) {
        hooks.copy = [](const tide_type *, void *to, const void *from) {
            return hook_status([&] { new (to) T(*static_cast<const T *>(from)); });
        };
        hooks.move = [](const tide_type *, void *to, void *from) noexcept {
            new (to) T(std::move(*static_cast<T *>(from)));
            static_cast<T *>(from)->~T();
        };
        hooks.destroy = [](const tide_type *, void *value) noexcept { static_cast<T *>(value)->~T(); };
    }
    return hooks;
}

template <class T> tide_type_desc layout_of(tide_kind kind, const char *name = nullptr) {
    tide_type_desc desc{};
    desc.name = name;
    desc.kind = kind;
    desc.size = sizeof(T);
    desc.align = alignof(T);
    return desc;
}

// Whether a value holds memory of the world's, which a C++ copy constructor would share and not copy.
inline bool holds_world_memory(tide_type_ref ref) {
    if (!ref.desc) return ref.id == TIDE_STRING || ref.id == TIDE_ANY;
    const tide_type_desc &desc = *ref.desc;
    if (desc.hooks.copy) return false;
    if (desc.kind == TIDE_KIND_LIST || desc.kind == TIDE_KIND_MAP || desc.kind == TIDE_KIND_SET) return true;
    for (size_t i = 0; i < desc.field_count; i++)
        if (holds_world_memory(desc.fields[i].type)) return true;
    return holds_world_memory(desc.element);
}

inline void refuse_world_memory(tide_type_ref ref, const std::string &place) {
    if (holds_world_memory(ref))
        raise(TIDE_INVALID, place + " holds a string or a container of the world's, which C++ cannot copy; use "
                                    "std::string or std::vector");
}

template <class T> tide_type_ref ref_of();

// Each specialisation has `describe`, which gives the descriptor of a type that needs no macro.
template <class T, class = void> struct known {};

template <> struct known<std::string> {
    static tide_type_desc describe() {
        tide_type_desc desc = layout_of<std::string>(TIDE_KIND_OPAQUE, "std::string");
        desc.hooks = lifecycle_of<std::string>();
        desc.proxy.id = TIDE_STRING;
        desc.hooks.to_proxy = [](const tide_type *type, void *proxy, const void *value) {
            const auto &text = *static_cast<const std::string *>(value);
            return tide_string_set(type->proxy, static_cast<tide_string *>(proxy), text.data(), text.size());
        };
        desc.hooks.from_proxy = [](const tide_type *, void *value, const void *proxy) {
            const auto &text = *static_cast<const tide_string *>(proxy);
            return hook_status([&] { static_cast<std::string *>(value)->assign(text.data, text.data + text.length); });
        };
        return desc;
    }
};

// Tide opens and closes raw slots, while a std::vector holds only live elements. So a slot is opened by destroying a
// new element, and closed by erasing one that is made for the purpose.
template <class T, class Allocator> struct known<std::vector<T, Allocator>> {
    using list = std::vector<T, Allocator>;

    static size_t count(const tide_type *, const void *self) { return static_cast<const list *>(self)->size(); }
    static void *at(const tide_type *, const void *self, size_t index) {
        return const_cast<T *>(static_cast<const list *>(self)->data() + index);
    }
    static void *insert(const tide_type *, void *self, size_t index) {
        list &items = *static_cast<list *>(self);
        if (hook_status([&] { items.emplace(items.begin() + static_cast<std::ptrdiff_t>(index)); }) != TIDE_OK)
            return nullptr;
        items[index].~T();
        return items.data() + index;
    }
    static void erase(const tide_type *, void *self, size_t index) noexcept {
        list &items = *static_cast<list *>(self);
        new (items.data() + index) T();
        items.erase(items.begin() + static_cast<std::ptrdiff_t>(index));
    }

    static tide_type_desc describe() {
        tide_type_desc desc = layout_of<list>(TIDE_KIND_LIST);
        if constexpr (std::is_same_v<T, bool>) {
            static_assert(never<T>, "std::vector<bool> has no elements to point at; use std::vector<uint8_t>");
        } else {
            static constexpr tide_list_ops ops = {count, at, insert, erase};
            desc.element = ref_of<T>();
            desc.hooks = lifecycle_of<list>();
            desc.list_ops = &ops;
            refuse_world_memory(desc.element, "an element of a std::vector");
        }
        return desc;
    }
};

template <class Array, class T, size_t length> struct known_array {
    static tide_type_desc describe() {
        tide_type_desc desc = layout_of<Array>(TIDE_KIND_ARRAY);
        desc.element = ref_of<T>();
        desc.length = length;
        return desc;
    }
};
template <class T, size_t length> struct known<T[length]> : known_array<T[length], T, length> {};
template <class T, size_t length>
struct known<std::array<T, length>> : known_array<std::array<T, length>, T, length> {};

template <class T, class Member> size_t offset_in(const T &whole, const Member &member) {
    return static_cast<size_t>(reinterpret_cast<const char *>(&member) - reinterpret_cast<const char *>(&whole));
}

// glm's types are recognised by their members, so that this header need not include glm's.
template <class T, class = void> inline constexpr bool is_matrix = false;
template <class T> inline constexpr bool is_matrix<T, std::void_t<typename T::col_type, decltype(T::length())>> = true;
template <class T, class = void> inline constexpr bool has_coordinates = false;
template <class T>
inline constexpr bool has_coordinates<T, std::void_t<typename T::value_type, decltype(T::length()), decltype(T().y)>> =
    true;

template <class T> struct known<T, std::enable_if_t<is_matrix<T>>> {
    static tide_type_desc describe() {
        return known_array<T, typename T::col_type, sizeof(T) / sizeof(typename T::col_type)>::describe();
    }
};

// Of glm's types with coordinates, only quaternions have no `bool_type`.
template <class T, class = void> inline constexpr bool is_quaternion = true;
template <class T> inline constexpr bool is_quaternion<T, std::void_t<typename T::bool_type>> = false;

template <class T> struct known<T, std::enable_if_t<has_coordinates<T>>> {
    // One that has the layout of a vector of Tide's is that vector. Any other is a struct of its own.
    static tide_type_desc describe() {
        tide_type_desc desc = describe_struct();
        const tide_type_desc *vector = is_quaternion<T>        ? TIDE_DESC(tide_quat)
                                       : desc.field_count == 2 ? TIDE_DESC(tide_vec2)
                                                               : TIDE_DESC(tide_vec3);
        bool same = std::is_same_v<typename T::value_type, float> && desc.field_count == vector->field_count &&
                    desc.size == vector->size && desc.align == vector->align && desc.fields[0].offset == 0;
        return same ? *vector : desc;
    }

    static tide_type_desc describe_struct() {
        using number = typename T::value_type;
        constexpr auto length = static_cast<size_t>(T::length());
        static const T sample{};
        static const auto fields = [] {
            std::array<tide_field_desc, length> all{};
            all[0] = {"x", ref_of<number>(), offset_in(sample, sample.x), nullptr, {}};
            all[1] = {"y", ref_of<number>(), offset_in(sample, sample.y), nullptr, {}};
            if constexpr (length > 2) all[2] = {"z", ref_of<number>(), offset_in(sample, sample.z), nullptr, {}};
            if constexpr (length > 3) all[3] = {"w", ref_of<number>(), offset_in(sample, sample.w), nullptr, {}};
            return all;
        }();
        static const std::string name = std::string("glm_") +
                                        tide_kind_name(static_cast<tide_kind>(fields[0].type.id)) +
                                        (is_quaternion<T> ? "quat" : "vec" + std::to_string(length));
        tide_type_desc desc = layout_of<T>(TIDE_KIND_STRUCT, name.c_str());
        desc.fields = fields.data();
        desc.field_count = length;
        return desc;
    }
};

template <class T, class = void> inline constexpr bool is_known = false;
template <class T> inline constexpr bool is_known<T, std::void_t<decltype(&known<T>::describe)>> = true;
template <class T, class = void> inline constexpr bool is_reflected = false;
template <class T> inline constexpr bool is_reflected<T, std::void_t<decltype(tide_describe(tag<T>{}))>> = true;

template <class T> tide_type_ref ref_of() {
    tide_type_ref ref{};
    if constexpr (std::is_same_v<T, entity>) {
        ref.id = TIDE_ENTITY;
    } else if constexpr (tide_detail::kind<T *> != 0) {
        ref.id = static_cast<tide_type_id>(tide_detail::kind<T *>);
    } else if constexpr (is_reflected<T>) {
        ref.desc = tide_describe(tag<T>{});
    } else if constexpr (is_known<T>) {
        static const tide_type_desc desc = known<T>::describe();
        ref.desc = &desc;
    } else if constexpr (std::is_pointer_v<T>) {
        static_assert(never<T>, "a pointer cannot be reflected; leave it out of TIDE_CLASS, and it is still copied");
    } else {
        static_assert(never<T>, "this type is not reflected; declare it with TIDE_CLASS or TIDE_CLASS_ENUM");
    }
    return ref;
}

// The descriptor of a component, a resource or an event.
template <class T> const tide_type_desc *struct_of() {
    if constexpr (is_reflected<T> && std::is_class_v<T>) {
        return tide_describe(tag<T>{});
    } else {
        static_assert(never<T>, "a component, a resource or an event must be declared with TIDE_CLASS");
        return nullptr;
    }
}

template <class T> const tide_type_desc *named_of() {
    if constexpr (is_reflected<T>) {
        return tide_describe(tag<T>{});
    } else {
        static_assert(never<T>, "only a type that has a TIDE_CLASS or a TIDE_CLASS_ENUM can be declared");
        return nullptr;
    }
}

// "game::Unit" is Unit to scripts and files.
inline const char *unqualified(const char *name) {
    const char *colon = std::strrchr(name, ':');
    return colon ? colon + 1 + std::strspn(colon + 1, " ") : name;
}

// A class's descriptor. Offsets and defaults are read from a sample, since offsetof is not for every class.
template <class T> class class_desc {
  public:
    // `list` calls `add` for each member.
    template <class List> class_desc(const tide_type_desc &head, List list) : desc(head) {
        desc.name = unqualified(desc.name);
        list(*this, sample);
        desc.fields = fields.data();
        desc.field_count = fields.size();
        if constexpr (std::is_empty_v<T> && std::is_trivially_copyable_v<T>) return;
        if (fields.empty() && !desc.proxy.id && !desc.proxy.desc)
            raise(TIDE_INVALID, std::string(desc.name) + " has data, so TIDE_CLASS must list a member of it");
        desc.size = sizeof(T);
        desc.align = alignof(T);
        // Without hooks a type is copied as bytes, and its fields' defaults stand in for its constructor.
        if (std::is_trivially_copyable_v<T> && !has_unlisted_default()) return;
        tide_hooks hooks = lifecycle_of<T>();
        desc.hooks.construct = hooks.construct;
        desc.hooks.copy = hooks.copy;
        desc.hooks.move = hooks.move;
        desc.hooks.destroy = hooks.destroy;
    }

    template <class Member> void add(const Member &member, tide_field_desc field) {
        field.type = ref_of<Member>();
        field.offset = offset_in(sample, member);
        field.default_value = &member;
        if (!std::is_trivially_copyable_v<T>)
            refuse_world_memory(field.type, std::string(desc.name) + "." + field.name);
        std::memset(listed.data() + field.offset, 1, sizeof member);
        fields.push_back(field);
    }

    tide_type_desc desc;

  private:
    bool has_unlisted_default() const {
        for (size_t i = 0; i < sizeof(T); i++)
            if (!listed[i] && storage.bytes[i]) return true;
        return false;
    }

    // Its padding is zero, because a class_desc has static storage.
    struct sample_storage {
        sample_storage() { new (bytes) T(); }
        ~sample_storage() { std::launder(reinterpret_cast<T *>(bytes))->~T(); }
        alignas(T) unsigned char bytes[sizeof(T)];
    } storage;
    const T &sample = *std::launder(reinterpret_cast<const T *>(storage.bytes));
    std::vector<tide_field_desc> fields;
    std::vector<char> listed = std::vector<char>(sizeof(T));
};

template <class T, class List> const tide_type_desc *describe_class(const tide_type_desc &head, List list) {
    if constexpr (!std::is_default_constructible_v<T>) {
        static_assert(never<T>, "TIDE_CLASS needs a default constructor, which gives the fields their defaults");
        return nullptr;
    } else if constexpr (!std::is_copy_constructible_v<T>) {
        static_assert(never<T>, "TIDE_CLASS needs a copy constructor, since clones and snapshots copy values");
        return nullptr;
    } else {
        static const class_desc<T> described(head, list);
        return &described.desc;
    }
}

template <class T, size_t count>
tide_type_desc describe_enum(tide_type_desc desc, const tide_member (&members)[count]) {
    static_assert(std::is_enum_v<T>, "TIDE_CLASS_ENUM is for an enum");
    desc.name = unqualified(desc.name);
    desc.kind = TIDE_KIND_ENUM;
    desc.size = sizeof(T);
    desc.element.id =
        TIDE_PP_SIZED(sizeof(T) < 4 && std::is_unsigned_v<std::underlying_type_t<T>> ? TIDE_U8 : TIDE_I8, T);
    desc.members = members;
    desc.member_count = count;
    return desc;
}

} // namespace detail
} // namespace tide

// clang-format off

#define TIDE_PP_DESCRIBER(T) [[maybe_unused]] inline const tide_type_desc *tide_describe(::tide::detail::tag<T>)
#define TIDE_PP_HEAD_OF(T, ...) TIDE_PP_OBJECT(tide_type_desc, TIDE_PP_NAMED(#T, TIDE_PP_ON_TYPE, ~, __VA_ARGS__))

#define TIDE_PP_CLASS_MEMBER(T, member, ...) tide_class.add(tide_sample.member, \
    TIDE_PP_OBJECT(tide_field_desc, TIDE_PP_NAMED(#member, TIDE_PP_ON_CLASS_MEMBER, ~, __VA_ARGS__)));
#define TIDE_PP_ON_CLASS_MEMBER_default ~, TIDE_PP_DEFAULT_IN_CLASS
#define TIDE_PP_DEFAULT_IN_CLASS(...) static_assert(false, "a member's default is the one that its class gives it");
#define TIDE_PP_CLASS_HEAD(head, ...) TIDE_PP_TYPE(TIDE_PP_CLASS, head, __VA_ARGS__)
#define TIDE_PP_CLASS(items, T, ...) \
    TIDE_PP_DESCRIBER(T) { \
        static const tide_type_desc *const tide_desc = ::tide::detail::describe_class<T>(TIDE_PP_HEAD_OF(T, __VA_ARGS__), \
            []([[maybe_unused]] auto &tide_class, [[maybe_unused]] const auto &tide_sample) { \
                TIDE_PP_EACH_IN(TIDE_PP_CLASS_MEMBER, T, items) \
            }); \
        return tide_desc; \
    } \
    static_assert(std::is_class_v<T>, "TIDE_CLASS is for a class or a struct")

#define TIDE_PP_CLASS_CONSTANT(T, member, ...) TIDE_PP_MEMBER(#member, TIDE_PP_ON_OLD_MEMBER, T::member, __VA_ARGS__)
#define TIDE_PP_CLASS_ENUM(items, T, ...) \
    TIDE_PP_DESCRIBER(T) { \
        static const tide_member tide_members[] = {TIDE_PP_EACH_IN(TIDE_PP_CLASS_CONSTANT, T, items)}; \
        static const tide_type_desc tide_desc = ::tide::detail::describe_enum<T>(TIDE_PP_HEAD_OF(T, __VA_ARGS__), tide_members); \
        return &tide_desc; \
    } \
    static_assert(true)

// clang-format on

#endif
