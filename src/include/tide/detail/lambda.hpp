// Turns the lambdas of tide/tide.hpp into the C API's descriptors and callbacks. Not for direct use.
#ifndef TIDE_DETAIL_LAMBDA_HPP
#define TIDE_DETAIL_LAMBDA_HPP

#include <tide/detail/parameters.hpp>

#include <exception>
#include <memory>
#include <tuple>
#include <unordered_map>

namespace tide {
namespace detail {

// What this header keeps for each world, attached to it. A parallel system only reads it, because the core refuses the
// calls that come before each change.
struct world_state {
    tide_world *world;
    struct known_type {
        tide_type_id id;
        uint64_t name_hash;
    };
    std::unordered_map<const tide_type_desc *, known_type> types;
    std::unordered_map<const void *, tide_query *> loops; // by a key for each list of parameters
    std::shared_ptr<world_state> self;                    // The world lets go of it, with its attachments.

    static world_state *of(tide_world *world) {
        static const char key = 0;
        if (!world) raise(TIDE_INVALID, "a tide::world_ref is given no world");
        if (void *found = tide_attached(world, &key)) return static_cast<world_state *>(found);
        auto made = std::make_shared<world_state>();
        made->world = world;
        made->check(tide_attach(world, &key, made.get(), [](void *state) {
            const auto last = std::move(static_cast<world_state *>(state)->self);
        }));
        made->self = made;
        return made.get();
    }

    bool check(tide_status status) const {
        if (status > TIDE_ABSENT) raise(status, tide_error(world));
        return status == TIDE_OK;
    }

    // A rollback takes back a type that was declared inside its transaction, and a script may then take its name.
    bool is_current(known_type known) const {
        const tide_type *type = tide_type_get(world, known.id);
        return type && !type->scripted && type->name_hash == known.name_hash;
    }

    tide_type_id declare(const tide_type_desc *desc) {
        auto found = types.find(desc);
        return found != types.end() && is_current(found->second) ? found->second.id : declare_anew(desc);
    }

    tide_type_id declare_anew(const tide_type_desc *desc) {
        known_type made{tide_type_find(world, desc->name), tide_name_hash(desc->name)};
        for (const auto &other : types)
            if (other.first != desc && other.second.id == made.id && is_current(other.second))
                raise(TIDE_INVALID, std::string("two C++ types are named ") + desc->name +
                                        "; give one another name, as in TIDE_CLASS((Type, (name, \"Other\")), ...)");
        const tide_type *there = tide_type_get(world, made.id);
        tide_status status = tide_type_declare(world, desc, &made.id);
        // While the world is read-only, a type that it has can still be used.
        if (status == TIDE_BUSY && there && !there->scripted && there->size == desc->size) return there->id;
        check(status);
        return (types[desc] = made).id;
    }

    template <class T> tide_type_id id() { return declare(struct_of<T>()); }
};

template <class... T> struct list {};

// The result and the parameters of a function, or of a lambda that is not generic.
template <class F, class = void> struct signature {};
template <class R, class... P> struct signature<R (*)(P...)> {
    using result = R;
    using parameters = list<P...>;
};
template <class R, class... P> struct signature<R (*)(P...) noexcept> : signature<R (*)(P...)> {};
template <class C, class R, class... P> struct signature<R (C::*)(P...)> : signature<R (*)(P...)> {};
template <class C, class R, class... P> struct signature<R (C::*)(P...) const> : signature<R (*)(P...)> {};
template <class C, class R, class... P> struct signature<R (C::*)(P...) noexcept> : signature<R (*)(P...)> {};
template <class C, class R, class... P> struct signature<R (C::*)(P...) const noexcept> : signature<R (*)(P...)> {};
template <class F> struct signature<F, std::void_t<decltype(&F::operator())>> : signature<decltype(&F::operator())> {};

template <class F, class = void> inline constexpr bool has_signature = false;
template <class F> inline constexpr bool has_signature<F, std::void_t<typename signature<F>::result>> = true;

template <class F> constexpr bool require_signature() {
    static_assert(has_signature<F>, "Tide reads a lambda's parameters, so each must name its type and not be auto");
    return has_signature<F>;
}

template <class P> using bare = std::remove_cv_t<std::remove_pointer_t<std::remove_reference_t<P>>>;
template <class P> inline constexpr bool writes = std::is_lvalue_reference_v<P> &&std::is_same_v<P, bare<P> &>;

// Systems and loops.

struct plan {
    world_state &state;
    std::vector<tide_term> terms;
    tide_type_id on = 0;
    std::vector<tide_order> order{};

    // The descriptor points into this plan.
    tide_query_desc query(const options &given) {
        tide_query_desc desc = given.desc.query;
        for (const options::key &key : given.keys)
            order.push_back({{state.declare(key.type), key.path, nullptr}, key.descending});
        if (!order.empty()) desc.order = order.data(), desc.order_count = order.size();
        desc.terms = terms.data();
        desc.term_count = terms.size();
        return desc;
    }

    template <class T> tide_type_id term(tide_access access) {
        tide_term added{};
        added.type = state.id<T>();
        added.access = access;
        terms.push_back(added);
        return added.type;
    }
};

// What a parameter is made from, once for each batch.
struct source {
    world_state &state;
    tide_batch &batch;
    size_t column;
    tide_type_id type;
};

struct parameter_traits {
    static constexpr bool is_column = false, is_term = false, is_event = false, is_change = false, is_valid = true;
    static tide_type_id declare(plan &) { return 0; }
};

// One parameter of a system or a loop. `declare` adds its terms and gives the type that it uses, if any. The
// constructor runs for each batch, and `at` for each row. The general case is a component.
template <class P, class = bare<P>> struct parameter : parameter_traits {
    using value = std::remove_pointer_t<std::remove_reference_t<P>>;
    static constexpr bool is_column = true, is_term = true, is_optional = std::is_pointer_v<P>;
    static constexpr bool is_valid = is_optional || std::is_lvalue_reference_v<P>;

    static tide_type_id declare(plan &into) {
        if (std::is_const_v<value>) return into.term<bare<P>>(is_optional ? TIDE_OPTIONAL_READ : TIDE_READ);
        return into.term<bare<P>>(is_optional ? TIDE_OPTIONAL_WRITE : TIDE_WRITE);
    }
    explicit parameter(const source &from)
        : values(static_cast<value *>(from.batch.columns[from.column])),
          rows(from.batch.rows ? from.batch.rows[from.column] : nullptr) {}
    template <bool gathered> P at(size_t row) const {
        if constexpr (is_optional)
            return gathered ? static_cast<value *>(rows[row]) : values ? values + row : nullptr;
        else
            return gathered ? *static_cast<value *>(rows[row]) : values[row];
    }
    value *values;
    void *const *rows;
};

// A parameter that is the same for all rows.
template <class T> struct uniform : parameter_traits {
    explicit uniform(T given) : value(given) {}
    template <bool> T &at(size_t) { return value; }
    T value;
};

template <class P> struct parameter<P, entity> : parameter_traits {
    explicit parameter(const source &from) : entities(from.batch.entities) {}
    template <bool> entity at(size_t row) const { return entities[row]; }
    const tide_entity *entities;
};

template <class P> struct parameter<P, dt> : uniform<dt> {
    explicit parameter(const source &from) : uniform(dt{from.batch.dt}) {}
};

template <class P> struct parameter<P, world_ref> : uniform<bare<P>> {
    explicit parameter(const source &from) : uniform<bare<P>>(bare<P>(from.state)) {}
};

template <class P> struct parameter<P, tide_batch> : uniform<tide_batch &> {
    static constexpr bool is_term = true;
    explicit parameter(const source &from) : uniform(from.batch) {}
};

template <class P, tide_access access, class... T> struct parameter<P, filter<access, T...>> : uniform<bare<P>> {
    static constexpr bool is_term = true,
                          is_change = access == TIDE_CHANGED || access == TIDE_ADDED || access == TIDE_CHANGED_ANY;
    static tide_type_id declare(plan &into) { return (into.term<T>(access), ...); }
    explicit parameter(const source &) : uniform<bare<P>>(bare<P>{}) {}
};

template <class P, class T> struct parameter<P, event<T>> : uniform<event<T>> {
    static constexpr bool is_event = true;
    static tide_type_id declare(plan &into) { return into.on = into.state.id<T>(); }
    explicit parameter(const source &from) : uniform<event<T>>(event<T>{{static_cast<const T *>(from.batch.event)}}) {}
};

template <class P, class T> struct parameter<P, resource<T>> : uniform<resource<T>> {
    static tide_type_id declare(plan &into) { return into.state.id<std::remove_const_t<T>>(); }
    static T *find(const source &from) {
        const void *value = tide_get_resource_id(from.batch.world, from.type);
        if (!value) raise(TIDE_INVALID, std::string("there is no resource ") + struct_of<bare<T>>()->name);
        if (!std::is_const_v<T> && !tide_edit_resource_id(from.batch.world, from.type)) from.state.check(TIDE_BUSY);
        return static_cast<T *>(const_cast<void *>(value));
    }
    explicit parameter(const source &from) : uniform<resource<T>>(resource<T>{{find(from)}}) {}
};

template <class P, class T> struct parameter<P, lookup<T>> : uniform<lookup<T>> {
    static tide_type_id declare(plan &into) { return into.state.id<T>(); }
    explicit parameter(const source &from)
        : uniform<lookup<T>>(lookup<T>(tide_lookup_id(from.batch.world, from.type))) {}
};

// The context of a system or a loop. F is a reference for a loop that runs at once.
template <class F, class = typename signature<std::decay_t<F>>::parameters> struct runner;

template <class F, class... P> struct runner<F, list<P...>> {
    static constexpr bool is_valid = (parameter<P>::is_valid && ...), has_terms = (parameter<P>::is_term || ...);
    static constexpr bool has_changes = (parameter<P>::is_change || ...);
    static constexpr int events = (0 + ... + parameter<P>::is_event);

    world_state &state;
    F lambda;
    std::array<tide_type_id, sizeof...(P)> types{};
    std::exception_ptr *caught = nullptr; // where a loop keeps its exception; a system needs only the message

    plan declare() {
        plan made{state, {}};
        types = {parameter<P>::declare(made)...};
        return made;
    }

    static constexpr size_t column_of(size_t index) {
        constexpr bool columns[] = {parameter<P>::is_column..., false};
        size_t column = 0;
        for (size_t i = 0; i < index; i++) column += columns[i];
        return column;
    }

    // As in TIDE_SYSTEM, `limit` drops when the lambda changes which entities match.
    template <bool gathered, class Fail, size_t... I>
    void rows(tide_batch &batch, Fail fail, std::index_sequence<I...>) {
        size_t row = 0;
        guarded(
            [&] {
                [[maybe_unused]] std::tuple<parameter<P>...> all{
                    parameter<P>(source{state, batch, column_of(I), types[I]})...};
                for (; row < batch.limit; row++) lambda(std::get<I>(all).template at<gathered>(row)...);
            },
            [&](const char *message) {
                if (caught) *caught = std::current_exception();
                fail(message);
                row++;
            });
        batch.done = row;
    }

    static void each(tide_batch *batch) {
        auto &self = *static_cast<runner *>(batch->context);
        auto fail = [batch](const char *message) { tide_batch_fail(batch, "%s", message); };
        if (batch->scattered && tide_batch_gather(batch))
            self.template rows<true>(*batch, fail, std::index_sequence_for<P...>());
        else
            self.template rows<false>(*batch, fail, std::index_sequence_for<P...>());
    }

    // A system with no terms runs as a batch of one row, whose entity is its event's target.
    static tide_status once(const tide_run *run) {
        tide_batch batch{};
        batch.world = run->world;
        batch.limit = 1;
        batch.entities = &run->target;
        batch.dt = run->dt;
        batch.event = run->event;
        tide_status status = TIDE_OK;
        auto fail = [&](const char *message) { status = tide_fail(run->world, "%s", message); };
        static_cast<runner *>(run->context)->template rows<false>(batch, fail, std::index_sequence_for<P...>());
        return status;
    }

    tide_query *new_query(const options &given) {
        static_assert(!events, "only a system can take a tide::event");
        plan made = declare();
        const tide_query_desc desc = made.query(given);
        tide_query *query = tide_query_new(state.world, &desc);
        if (!query) state.check(TIDE_INVALID);
        return query;
    }

    void loop(tide_query *query) {
        std::exception_ptr exception;
        std::exception_ptr *outer = std::exchange(caught, &exception);
        tide_status status = tide_query_each(query, each, this);
        caught = outer;
        if (exception) std::rethrow_exception(exception);
        state.check(status);
    }
};

template <class F> void refuse_parameters() {
    static_assert(never<F>, "take a component as T &, const T & or a pointer; the other parameters are tide:: types");
}

// Gives the context to the world with `declare`, which then frees it.
template <class Desc, class Context, class Declare>
void hand_over(world_state &state, Desc &desc, Context context, Declare declare) {
    auto owned = std::make_unique<Context>(std::move(context));
    desc.context = owned.get();
    desc.release = [](void *self) { delete static_cast<Context *>(self); };
    state.check(declare());
    (void)owned.release();
}

template <class F> tide_system declare_system(world_state &state, const char *name, F lambda, options given) {
    tide_system system = 0;
    if constexpr (require_signature<F>()) {
        if constexpr (runner<F>::is_valid) {
            static_assert(runner<F>::events <= 1, "a system can take only one tide::event");
            runner<F> context{state, std::move(lambda)};
            plan made = context.declare();
            given.earlier.push_back(nullptr);
            given.later.push_back(nullptr);
            tide_system_desc &desc = given.desc;
            desc.name = name;
            if (given.earlier[0]) desc.after = given.earlier.data();
            if (given.later[0]) desc.before = given.later.data();
            if (made.on) desc.on = made.on;
            desc.query = made.query(given);
            if constexpr (runner<F>::has_terms)
                desc.each = runner<F>::each;
            else
                desc.run = runner<F>::once;
            hand_over(state, desc, std::move(context),
                      [&] { return tide_system_declare(state.world, &desc, &system); });
        } else {
            refuse_parameters<F>();
        }
    }
    return system;
}

template <class Parameters> inline constexpr char loop_key = 0;

// Loops with the same parameters share one query, which remembers the clusters that match.
template <class F> void run_loop(world_state &state, F &lambda) {
    if constexpr (require_signature<std::decay_t<F>>()) {
        if constexpr (runner<F &>::is_valid) {
            static_assert(!runner<F &>::has_changes, "a change filter needs a query that lasts; use world.query");
            runner<F &> context{state, lambda};
            const void *key = &loop_key<typename signature<std::decay_t<F>>::parameters>;
            if (state.loops.count(key)) {
                context.declare();
            } else {
                tide_query *made = context.new_query({});
                state.loops[key] = made;
            }
            context.loop(state.loops.at(key));
        } else {
            refuse_parameters<F>();
        }
    }
}

// Observers.

template <class T> inline constexpr bool is_old = false;
template <class T> inline constexpr bool is_old<old<T>> = true;
template <class P>
inline constexpr bool is_observed =
    !std::is_same_v<bare<P>, entity> && !std::is_same_v<bare<P>, world_ref> && !is_old<bare<P>>;

template <class... P> struct observed_among { using type = void; };
template <class First, class... P> struct observed_among<First, P...> {
    using type = std::conditional_t<is_observed<First>, bare<First>, typename observed_among<P...>::type>;
};

template <class F, class = typename signature<F>::parameters> struct observer;

template <class F, class... P> struct observer<F, list<P...>> {
    using component = typename observed_among<P...>::type;
    static constexpr bool takes_old = (is_old<bare<P>> || ...);
    static constexpr bool is_valid = (0 + ... + is_observed<P>) == 1 &&
                                     ((!is_observed<P> || std::is_lvalue_reference_v<P>)&&...) &&
                                     ((!is_old<bare<P>> || std::is_same_v<bare<P>, old<component>>)&&...);
    static_assert(is_valid, "an observer takes one component as T & or const T &, and perhaps a tide::old<T>");

    world_state &state;
    F lambda;

    template <class One> decltype(auto) argument(tide_entity e, tide_type_id type) {
        if constexpr (std::is_same_v<bare<One>, entity>) {
            return entity(e);
        } else if constexpr (is_old<bare<One>>) {
            return old<component>{{static_cast<const component *>(tide_get_old_id(state.world, e, type))}};
        } else if constexpr (!is_observed<One>) {
            return bare<One>(state);
        } else if constexpr (writes<One>) {
            void *value = tide_edit_id(state.world, e, type);
            if (!value) state.check(TIDE_INVALID);
            return *static_cast<component *>(value);
        } else {
            return *static_cast<const component *>(tide_get_id(state.world, e, type));
        }
    }

    static tide_status call(void *context, tide_world *world, tide_entity e, tide_type_id type) {
        auto &self = *static_cast<observer *>(context);
        tide_status status = TIDE_OK;
        if (!tide_has_id(world, e, type)) return status; // An earlier observer has removed it.
        guarded([&] { self.lambda(self.template argument<P>(e, type)...); },
                [&](const char *message) { status = tide_fail(world, "%s", message); });
        return status;
    }
};

template <class F> tide_observer declare_observer(world_state &state, tide_change on, F lambda, bool restores) {
    tide_observer handle = 0;
    if constexpr (require_signature<F>()) {
        if constexpr (observer<F>::is_valid) {
            if (observer<F>::takes_old && on != TIDE_ON_REPLACE)
                raise(TIDE_INVALID, "only an observer of TIDE_ON_REPLACE can take a tide::old");
            tide_observer_desc desc{};
            auto *observe = restores ? tide_observe_restores : tide_observe;
            desc.type = state.id<typename observer<F>::component>();
            desc.on = on;
            desc.call = observer<F>::call;
            hand_over(state, desc, observer<F>{state, std::move(lambda)},
                      [&] { return observe(state.world, &desc, &handle); });
        }
    }
    return handle;
}

} // namespace detail

// A lambda with its query, from world_ref::query. It can be moved, and may outlive its world.
template <class F> class query {
  public:
    query(detail::world_state &state, F lambda, options given)
        : context{state, std::move(lambda)}, owned(context.new_query(given), {state.self}) {}

    // Runs the loop, as world_ref::each does.
    void operator()() { context.loop(*this); }

    operator tide_query *() const {
        if (owned.get_deleter().world.expired()) detail::raise(TIDE_INVALID, "this query's world has been freed");
        return owned.get();
    }

  private:
    // A world frees the queries that are left.
    struct release {
        std::weak_ptr<detail::world_state> world;
        void operator()(tide_query *handle) const {
            if (!world.expired()) tide_query_free(handle);
        }
    };

    detail::runner<F> context;
    std::unique_ptr<tide_query, release> owned;
};

} // namespace tide

#endif
