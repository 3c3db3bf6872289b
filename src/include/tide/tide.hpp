// Tide for C++17: classes as components, and lambdas as systems, loops, observers and host functions. It is optional,
// and only calls the C API, which takes its worlds and entities as they are. docs/cpp.md has examples.
#ifndef TIDE_TIDE_HPP
#define TIDE_TIDE_HPP

#include <tide/detail/host_function.hpp>

// These three stand in the type's own namespace or in the global one. A head or a member is a name, or
// (name, attributes...) with the attributes of tide/typed.h.

// TIDE_CLASS(Unit, name, (hp, (min, 0))) reflects public members. A class with no data is a tag: TIDE_CLASS(Frozen).
#define TIDE_CLASS(...) TIDE_PP_CLASS_HEAD(__VA_ARGS__, TIDE_PP_END)

// TIDE_CLASS_ENUM(Mood, calm, angry) reflects an enum, scoped or not.
#define TIDE_CLASS_ENUM(head, ...) TIDE_PP_TYPE(TIDE_PP_CLASS_ENUM, head, __VA_ARGS__)

// Lets this header use a struct, a tag, a variant or an enum that a macro of tide/typed.h declared.
#define TIDE_CLASS_FROM_C(T)                                                                                           \
    TIDE_PP_DESCRIBER(T) {                                                                                             \
        static const tide_type_desc *const tide_desc = TIDE_DESC(T);                                                   \
        return tide_desc;                                                                                              \
    }                                                                                                                  \
    static_assert(true)

TIDE_CLASS_FROM_C(tide_vec2);
TIDE_CLASS_FROM_C(tide_vec3);
TIDE_CLASS_FROM_C(tide_quat);

namespace tide {

// A world that something else owns. It is as cheap to copy as a pointer. Where the C call returns a failure, the method
// throws tide::error. A type is declared when it is first used.
class world_ref {
  public:
    explicit world_ref(tide_world *world) : state(detail::world_state::of(world)) {}
    explicit world_ref(detail::world_state &of) : state(&of) {}
    operator tide_world *() const { return state->world; }

    // Throws unless a C call's status is TIDE_OK or TIDE_ABSENT, and returns whether it is TIDE_OK.
    bool check(tide_status status) const { return state->check(status); }

    // Scripts, saves, parallel systems and pure functions cannot declare a C++ type, so declare those that they use
    // first.
    template <class... T> void declare() const { (state->declare(detail::named_of<T>()), ...); }
    template <class T> tide_type_id id() const { return state->id<T>(); }

    template <class... T> entity spawn(const T &...values) const {
        const tide_component components[] = {{id<T>(), std::addressof(values)}..., {}};
        entity made;
        check(tide_spawn_many(*this, 1, components, sizeof...(T), &made.id));
        return made;
    }
    entity clone(entity original) const {
        entity made;
        check(tide_clone(*this, original, &made.id));
        return made;
    }
    bool destroy(entity e) const { return check(tide_destroy(*this, e)); }
    bool alive(entity e) const { return tide_alive(*this, e); }

    // Without a value, the component takes its default.
    template <class T> void set(entity e, const T &value) const { check(tide_set_id(*this, e, id<T>(), &value)); }
    template <class T> void set(entity e) const { check(tide_set_id(*this, e, id<T>(), nullptr)); }
    template <class T> const T *get(entity e) const { return static_cast<const T *>(tide_get_id(*this, e, id<T>())); }
    template <class T> T *edit(entity e) const { return static_cast<T *>(tide_edit_id(*this, e, id<T>())); }
    template <class T> bool has(entity e) const { return tide_has_id(*this, e, id<T>()); }
    template <class T> bool remove(entity e) const { return check(tide_remove_id(*this, e, id<T>())); }
    template <class T> tide::lookup<T> lookup() const { return tide::lookup<T>(tide_lookup_id(*this, id<T>())); }

    template <class T> void set_resource(const T &value) const { check(tide_set_resource_id(*this, id<T>(), &value)); }
    template <class T> void set_resource() const { check(tide_set_resource_id(*this, id<T>(), nullptr)); }
    template <class T> const T *get_resource() const {
        return static_cast<const T *>(tide_get_resource_id(*this, id<T>()));
    }
    template <class T> T *edit_resource() const { return static_cast<T *>(tide_edit_resource_id(*this, id<T>())); }
    template <class T> bool remove_resource() const { return check(tide_remove_resource_id(*this, id<T>())); }

    template <class T> void send(const T &value, entity target = {}) const {
        check(tide_send_id(*this, target, id<T>(), &value));
    }

    // The lambda runs for each entity that its parameters match, or once if none of them is a component or a filter.
    // An exception that leaves it is the system's error.
    template <class F> tide_system system(const char *name, F lambda, const options &given = {}) const {
        return detail::declare_system(*state, name, std::move(lambda), given);
    }

    // Runs a loop now. An exception that leaves the lambda ends the loop, and then leaves this call.
    template <class F> void each(F &&lambda) const { detail::run_loop(*state, lambda); }

    // A loop to keep, which may be sorted and may filter by changes.
    template <class F> auto query(F lambda, const options &given = {}) const {
        if constexpr (!detail::require_signature<F>())
            return 0;
        else if constexpr (!detail::runner<F>::is_valid)
            return detail::refuse_parameters<F>(), 0;
        else
            return tide::query<F>(*state, std::move(lambda), given);
    }

    // The lambda takes one component, and may take an entity, a world_ref and, for TIDE_ON_REPLACE, a tide::old.
    template <class F> tide_observer observe(tide_change on, F lambda, bool restores = false) const {
        return detail::declare_observer(*state, on, std::move(lambda), restores);
    }

    // Keeps a resource of the host's for each T, through sets, clones, restores, loads, rollbacks and the world's end.
    // `acquire(entity, T &)` overwrites whatever handle it finds, and `release(entity, const T &)` frees it.
    template <class T, class Acquire, class Release> void own(Acquire acquire, Release release) const {
        auto both = std::make_shared<std::pair<Acquire, Release>>(std::move(acquire), std::move(release));
        auto add = [both](entity e, T &value) { both->first(e, value); };
        auto remove = [both](entity e, const T &value) { both->second(e, value); };
        auto replace = [both](entity e, T &value, old<T> before) {
            both->second(e, *before);
            both->first(e, value);
        };
        observe(TIDE_ON_ADD, add, true);
        observe(TIDE_ON_REMOVE, remove, true);
        observe(TIDE_ON_REPLACE, replace, true);
        for (tide_entity e = 0; (e = tide_entity_next(*this, e)) != 0;)
            if (T *value = edit<T>(e)) add(e, *value);
    }

    // Declares a host function whose signature is the lambda's. `names` are its parameters', for messages and editors.
    template <class F>
    void function(const char *name, tide_function_kind kind, F lambda, std::initializer_list<const char *> names = {},
                  const char *tooltip = nullptr) const {
        detail::declare_function(*state, name, kind, std::move(lambda), names, tooltip);
    }

    void step(double seconds) const { check(tide_step(*this, seconds)); }
    void run(tide_phase phase, double seconds) const { check(tide_phase_run(*this, phase, seconds)); }

  private:
    detail::world_state *state;
};

namespace detail {

template <class T, auto release> struct deleter {
    void operator()(T *owned) const { release(owned); }
};
template <class T, auto release> using owner = std::unique_ptr<T, deleter<T, release>>;

// As the first base of `world`, it frees the world if the second base's constructor throws.
struct world_owner {
    explicit world_owner(tide_world_desc desc) {
        char message[256] = "";
        desc.error = message;
        desc.error_size = sizeof message;
        owned.reset(tide_world_new(&desc));
        if (!owned) raise(TIDE_INVALID, message);
    }
    owner<tide_world, tide_world_free> owned;
};

} // namespace detail

// Makes a world, and frees it. It can be moved, and not copied.
class world : private detail::world_owner, public world_ref {
  public:
    explicit world(const tide_world_desc &desc = {}) : world_owner(desc), world_ref(owned.get()) {}
    world(const world &) = delete;
    world(world &&) noexcept = default;
    world &operator=(world &&) noexcept = default;
};

// Owns a tide_snapshot. Taking one again uses the same memory.
class snapshot {
  public:
    snapshot() = default;
    explicit snapshot(world_ref of) { take(of); }
    operator const tide_snapshot *() const { return owned.get(); }

    void take(world_ref of) {
        tide_snapshot *taken = owned.release();
        tide_status status = tide_snapshot_take(of, &taken);
        owned.reset(taken);
        of.check(status);
    }
    void restore(world_ref into) const { into.check(tide_restore(into, owned.get())); }

  private:
    detail::owner<tide_snapshot, tide_snapshot_free> owned;
};

} // namespace tide

#endif
