// What TIDE_FUNCTION and tide_add_function of tide/typed.h expand to. Not for direct use.
#ifndef TIDE_DETAIL_FUNCTION_H
#define TIDE_DETAIL_FUNCTION_H

#include <tide/detail/access.h>
#include <tide/function.h>

// clang-format off

// Calls pass(the type, the name, the variable's type, how to make it from an address, whether it writes, whether it
// is a value) for a
// parameter, which is (T, name), (read, T, name) or (write, T, name).
#define TIDE_PP_PASSED(pass, word, ...) TIDE_PP_SECOND(TIDE_PP_PASSED_##word, TIDE_PP_BY_VALUE, ~)(pass, word, __VA_ARGS__)
#define TIDE_PP_PASSED_read ~, TIDE_PARAMETER_READ_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_PASSED_write ~, TIDE_PARAMETER_WRITE_TAKES_A_TYPE_AND_A_NAME
#define TIDE_PP_BY_VALUE(pass, T, name, end) pass(T, name, T, *(T *), false, true)
#define TIDE_PARAMETER_READ_TAKES_A_TYPE_AND_A_NAME(pass, word, T, name, end) pass(T, name, const T *, (const T *), false, false)
#define TIDE_PARAMETER_WRITE_TAKES_A_TYPE_AND_A_NAME(pass, word, T, name, end) pass(T, name, T *, (T *), true, false)
#define TIDE_PP_PASS_DECLARE(T, parameter, V, cast, changes, copied) , V parameter
#define TIDE_PP_PASS_FETCH(T, parameter, V, cast, changes, copied) V parameter = cast *tide_arguments++;
#define TIDE_PP_PASS_COLUMN(T, parameter, V, cast, changes, copied) \
    V const *const tide_column_##parameter = (V const *)*tide_columns++;
#define TIDE_PP_PASS_ROW(T, parameter, V, cast, changes, copied) , tide_column_##parameter[tide_row]
#define TIDE_PP_PASS_ON(T, parameter, V, cast, changes, copied) , parameter
#define TIDE_PP_PASS_DESCRIBE(T, parameter, V, cast, changes, copied) TIDE_PP_OBJECT(tide_parameter_desc, \
    TIDE_PP_PUT(name, #parameter) TIDE_PP_PUT(writes, changes) TIDE_PP_PUT(by_value, copied) \
    TIDE_PP_REF(type, T)),

#define TIDE_PP_IF_VOID(T, yes, no) TIDE_PP_SECOND(TIDE_PP_VOID_##T(yes), no, ~)
#define TIDE_PP_VOID_void(chosen) ~, chosen
#define TIDE_PP_DROP_RESULT(T, ...) __VA_ARGS__;
#define TIDE_PP_STORE_RESULT(T, ...) ((T *)tide_results)[tide_row] = __VA_ARGS__;
#define TIDE_PP_GIVE_RESULT(T, ...) \
    T tide_result = __VA_ARGS__; \
    if (call->function->result->plain) *(T *)call->result = tide_result; \
    else if (!call->failed) tide_call_return(call, &tide_result);

#define TIDE_PP_FUNCTION_BODY(T, function, parameters) \
    static inline T tide_body_of_##function(TIDE_PP_UNUSED tide_call *call \
                                            TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_DECLARE, parameters))

// The list of parameters ends in a spare one, since C has no empty arrays.
#define TIDE_PP_FUNCTION(T, function, ...) TIDE_PP_FUNCTION_(T, function, (__VA_ARGS__))
#define TIDE_PP_FUNCTION_(T, function, list) \
    TIDE_PP_FUNCTION_BODY(T, function, list); \
    static void tide_call_of_##function(tide_call *call) { \
        TIDE_PP_UNUSED void *const *tide_arguments = call->arguments; \
        TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_FETCH, list) \
        TIDE_PP_GUARD(tide_call_fail(call, "%s", tide_message);, \
            TIDE_PP_IF_VOID(T, TIDE_PP_DROP_RESULT, TIDE_PP_GIVE_RESULT)( \
                T, tide_body_of_##function(call TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_ON, list)))) \
    } \
    static size_t tide_calls_of_##function(tide_call *call, TIDE_PP_UNUSED void *const *tide_columns, \
                                           TIDE_PP_UNUSED void *tide_results, size_t tide_row, size_t tide_end) { \
        TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_COLUMN, list) \
        call->failed = false; \
        TIDE_PP_GUARD(tide_call_fail(call, "%s", tide_message);, \
            for (; tide_row < tide_end; tide_row++) { \
                TIDE_PP_IF_VOID(T, TIDE_PP_DROP_RESULT, TIDE_PP_STORE_RESULT)( \
                    T, tide_body_of_##function(call TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_ROW, list))) \
                if (call->failed) break; \
            }) \
        return tide_row; \
    } \
    TIDE_PP_CONST tide_parameter_desc tide_parameters_of_##function[] = { \
        TIDE_PP_EACH_IN(TIDE_PP_PASSED, TIDE_PP_PASS_DESCRIBE, list) \
        TIDE_PP_OBJECT(tide_parameter_desc, TIDE_PP_PUT(name, NULL))}; \
    TIDE_PP_CONST tide_function_desc tide_function_of_##function = TIDE_PP_OBJECT(tide_function_desc, \
        TIDE_PP_PUT(name, #function) TIDE_PP_PUT(call, tide_call_of_##function) \
        TIDE_PP_PUT(call_many, tide_calls_of_##function) TIDE_PP_PUT(parameters, tide_parameters_of_##function) \
        TIDE_PP_PUT(parameter_count, TIDE_PP_LENGTH(tide_parameters_of_##function) - 1) \
        TIDE_PP_IF_VOID(T, TIDE_PP_SKIP, TIDE_PP_REF)(result, T)); \
    TIDE_PP_FUNCTION_BODY(T, function, list)

#define TIDE_PP_ADD_FUNCTION(world, function, ...) tide_detail_add_function(world, &tide_function_of_##function, \
    TIDE_PP_OPTIONS(tide_function_desc, .call = tide_call_of_##function, __VA_ARGS__))

// clang-format on

static inline tide_status tide_detail_add_function(tide_world *world, const tide_function_desc *typed,
                                                   tide_function_desc desc) {
    if (!desc.name) desc.name = typed->name;
    desc.parameters = typed->parameters;
    desc.parameter_count = typed->parameter_count;
    desc.result = typed->result;
    desc.call_many = typed->call_many;
    return tide_function_declare(world, &desc);
}

#endif
