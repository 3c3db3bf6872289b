// Turns a lambda of tide/tide.hpp into a host function. Not for direct use.
#ifndef TIDE_DETAIL_HOST_FUNCTION_HPP
#define TIDE_DETAIL_HOST_FUNCTION_HPP

#include <tide/detail/lambda.hpp>

#include <string_view>

namespace tide::detail {

template <class T>
inline constexpr bool is_text =
    std::is_same_v<std::decay_t<T>, std::string_view> || std::is_same_v<std::decay_t<T>, const char *> ||
    std::is_same_v<std::decay_t<T>, std::string>;

template <class T> tide_type_ref passed_type() {
    if constexpr (is_text<T>)
        return ref_of<tide_string>();
    else
        return ref_of<bare<T>>();
}

template <class P> decltype(auto) passed_value(void *argument) {
    if constexpr (is_text<P>) {
        const auto &text = *static_cast<const tide_string *>(argument);
        if constexpr (std::is_pointer_v<P>)
            return text.data ? text.data : "";
        else
            return bare<P>(text.data ? text.data : "", text.length);
    } else {
        return *static_cast<bare<P> *>(argument);
    }
}

// A kernel passes numbers, text and what is taken by value side by side, and anything else by its address.
template <class P>
inline constexpr bool is_by_value = is_text<P> || std::is_scalar_v<bare<P>> ||
                                    (!std::is_reference_v<P> && !std::is_empty_v<P> && std::is_trivially_copyable_v<P>);

template <class P> void *passed_at(void *column, size_t row) {
    if constexpr (is_by_value<P>)
        return static_cast<std::conditional_t<is_text<P>, tide_string, bare<P>> *>(column) + row;
    else
        return static_cast<void **>(column)[row];
}

// A world frees its functions after its attachments, so each keeps alive what a captured world_ref points at.
template <class F> struct function_context {
    std::shared_ptr<world_state> state;
    F lambda;

    static F &of(const tide_call &call) { return static_cast<function_context *>(call.context)->lambda; }
};

// A null pointer is no text.
inline std::string_view view_of(const char *text) { return text ? text : ""; }
inline std::string_view view_of(std::string_view text) { return text; }

template <class T> void return_value(tide_call &call, const T &value) {
    if constexpr (is_text<T>) {
        std::string_view view = view_of(value);
        const tide_string string = {view.data(), view.size()};
        tide_call_return(&call, &string);
    } else if (call.function->result->plain) {
        *static_cast<T *>(call.result) = value;
    } else {
        tide_call_return(&call, &value);
    }
}

template <class F, class = typename signature<F>::parameters> struct host_function;

template <class F, class... P> struct host_function<F, list<P...>> {
    using result = std::decay_t<typename signature<F>::result>;
    static constexpr bool has_no_pointers =
        ((!std::is_pointer_v<P> || is_text<P>)&&...) && (!std::is_pointer_v<result> || is_text<result>);
    static constexpr bool writes_structs = ((!writes<P> || (std::is_class_v<bare<P>> && !is_text<P>)) && ...);
    static_assert(has_no_pointers, "a host function takes and returns values or references, and no pointers");
    static_assert(writes_structs, "a host function can write only to a struct; return a number or a string instead");

    static std::vector<tide_parameter_desc> parameters() {
        return {{nullptr, passed_type<P>(), writes<P>, is_by_value<P>}...};
    }

    // The result may refer to an argument that is a temporary, so it is copied within the expression of the call.
    template <size_t... I> static void run(tide_call &call, std::index_sequence<I...>) {
        F &lambda = function_context<F>::of(call);
        if constexpr (std::is_void_v<result>)
            lambda(passed_value<P>(call.arguments[I])...);
        else
            return_value<result>(call, lambda(passed_value<P>(call.arguments[I])...));
    }

    template <size_t... I>
    static size_t run_many(tide_call &call, [[maybe_unused]] void *const *given, [[maybe_unused]] void *results,
                           size_t row, size_t end, std::index_sequence<I...>) {
        [[maybe_unused]] const std::array<void *, sizeof...(P)> columns{given[I]...};
        F &lambda = function_context<F>::of(call);
        auto invoke = [&]() -> result { return lambda(passed_value<P>(passed_at<P>(columns[I], row))...); };
        guarded(
            [&] {
                for (; row < end; row++) {
                    if constexpr (!std::is_void_v<result>)
                        static_cast<result *>(results)[row] = invoke();
                    else
                        invoke();
                }
            },
            [&](const char *message) { tide_call_fail(&call, "%s", message); });
        return row;
    }

    static size_t call_many(tide_call *call, void *const *columns, void *results, size_t row, size_t end) {
        return run_many(*call, columns, results, row, end, std::index_sequence_for<P...>());
    }

    static void call(tide_call *call) {
        guarded([&] { run(*call, std::index_sequence_for<P...>()); },
                [&](const char *message) { tide_call_fail(call, "%s", message); });
    }
};

template <class F>
void declare_function(world_state &state, const char *name, tide_function_kind kind, F lambda,
                      std::initializer_list<const char *> names, const char *tooltip) {
    if constexpr (require_signature<F>()) {
        using function = host_function<F>;
        if constexpr (function::has_no_pointers && function::writes_structs) {
            std::vector<tide_parameter_desc> parameters = function::parameters();
            if (names.size() && names.size() != parameters.size())
                raise(TIDE_INVALID, std::string(name ? name : "a function") + " has " +
                                        std::to_string(parameters.size()) + " parameters, but is given " +
                                        std::to_string(names.size()) + " names");
            for (size_t i = 0; i < names.size(); i++) parameters[i].name = names.begin()[i];
            tide_function_desc desc{};
            desc.name = name;
            desc.kind = kind;
            desc.parameters = parameters.data();
            desc.parameter_count = parameters.size();
            if constexpr (!std::is_void_v<typename function::result>)
                desc.result = passed_type<typename function::result>();
            desc.tooltip = tooltip;
            desc.call = function::call;
            using result = typename function::result;
            if constexpr (std::is_void_v<result> || (std::is_trivially_copyable_v<result> && !is_text<result>))
                desc.call_many = function::call_many;
            hand_over(state, desc, function_context<F>{state.self, std::move(lambda)},
                      [&] { return tide_function_declare(state.world, &desc); });
        }
    }
}

} // namespace tide::detail

#endif
