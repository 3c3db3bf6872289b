# The stages of .ci/run and .ci/full. Each builds in a folder of its own under build/.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# shellcheck disable=SC2034
quick_stages=(gcc address clang thread install joined lint)

# Runs the stages named, and all of them even after one fails.
run_stages() {
    local stage status failed=() TIMEFORMAT
    for stage in "$@"; do
        declare -F "stage_$stage" >/dev/null || { say "There is no stage called '$stage'." && exit 2; }
    done
    need "${build_packages[@]}" "${test_packages[@]}" clang libclang-rt-dev libsdl2-dev chromium nodejs
    need_language_server || say "Without lua-language-server, the gcc and lint stages will fail."
    for stage in "$@"; do
        say "== $stage"
        TIMEFORMAT="== $stage took %0R s, with %0U s of user and %0S s of system time"
        # Not in a condition, where the stage would carry on past its own errors.
        set +e
        time (
            set -e
            "stage_$stage"
        )
        status=$?
        set -e
        [ "$status" -eq 0 ] || failed+=("$stage")
    done
    [ ${#failed[@]} -eq 0 ] || { say "Failed: ${failed[*]}" && exit 1; }
    say "Passed: $*"
}

# configure_whole <folder> [CMake options]: fails if CMake says that it left out a part or a suite.
configure_whole() {
    configure "$@" -DTIDE_WERROR=ON
    if grep '^-- Tide: ' "$1/configure.log"; then return 1; fi
}

# suites <name> <CTest's pattern of tests to leave out> [CMake options]
suites() {
    local folder=build/$1 skip=$2
    shift 2
    configure_whole "$folder" -DTIDE_LTO=OFF "$@"
    TIDE_BUILD=$folder scripts/test --exclude-regex "$skip"
}

# The tests that no build option changes are run once, by this stage.
stage_gcc() {
    configure_whole build
    scripts/test
    scripts/run </dev/null | tail -n 3
    build build benchmarks
}

stage_clang() {
    local slow='c/binding|lua/(misuse/limits|gameplay/(games|verify))'
    suites clang "^(macros|docs|browser|game|cli|cpp/misuse|$slow)" -DCMAKE_C_COMPILER=clang
}
stage_long_clang() { suites clang '^(macros|docs|browser|game|cli/editor)' -DCMAKE_C_COMPILER=clang; }

# Without JSON and the inspector, and then without Lua too.
stage_minimal() {
    local options=(-DCMAKE_BUILD_TYPE=Debug -DTIDE_WERROR=ON -DTIDE_LTO=OFF -DTIDE_JSON=OFF -DTIDE_INSPECTOR=OFF)
    configure build/minimal "${options[@]}" -DTIDE_LUA=OFF
    build build/minimal
    configure build/minimal -DTIDE_LUA=ON
    build build/minimal
    build/minimal/tide run samples/waves/game.lua --frames 60 >/dev/null
}

sanitized=(-DCMAKE_C_COMPILER=gcc "-DTIDE_SANITIZE=address,undefined")

stage_address() {
    local slow='cpp/misuse|cli/(editor|explain)|lua/(compile/differential/|misuse/limits|gameplay/(games|verify|soak))'
    suites address "^(macros|docs|browser/(forms|panes)|game|lua/project|$slow)" "${sanitized[@]}"
}
# With TIDE_LONG=1 seeded tests keep their length, but the binding's test fails every allocation.
stage_long_address() { TIDE_LONG=1 suites address '^(macros|browser/(forms|panes)|lua/project)' "${sanitized[@]}"; }

stage_thread() {
    configure build/thread -DTIDE_SANITIZE=thread -DTIDE_JSON=OFF -DTIDE_LUA=OFF
    build build/thread golden
    # ThreadSanitizer cannot start under the wider address randomisation of recent kernels.
    local steady=(setarch -R)
    "${steady[@]}" true 2>/dev/null || steady=()
    TSAN_OPTIONS=halt_on_error=1 "${steady[@]}" build/thread/tests/golden/golden
}

# fuzz <libFuzzer's options>: runs every fuzzer from its seeds. What crashes one is left in build/fuzz.
fuzz() {
    configure build/fuzz -DCMAKE_C_COMPILER=clang -DTIDE_FUZZ=ON -DTIDE_WERROR=ON -DTIDE_LUA=OFF -DTIDE_INSPECTOR=OFF
    build build/fuzz fuzzers
    local source name
    for source in tests/fuzz/*.c; do
        name=$(basename "$source" .c)
        rm -rf "build/fuzz/corpus/$name" && mkdir -p "build/fuzz/corpus/$name"
        [ ! -d "tests/data/fuzz/$name" ] || cp -r "tests/data/fuzz/$name/." "build/fuzz/corpus/$name"
        echo "$name"
    done | xargs -P "$jobs" -I @ sh -c "
        build/fuzz/tests/fuzz_@ -timeout=25 -artifact_prefix=build/fuzz/@- $* build/fuzz/corpus/@ >build/fuzz/@.log 2>&1 ||
            { tail -n 60 build/fuzz/@.log; exit 1; }
        echo \"@: \$(tail -n 1 build/fuzz/@.log)\""
}

stage_fuzz() { fuzz -seed=1 -runs=20000 -max_total_time=15; }
stage_long_fuzz() { fuzz -max_total_time="${TIDE_FUZZ_SECONDS:-600}"; }

# The fuzzer of the Lua API counts processor time, and names each seed as it starts. The timeout is for a hang.
stage_long_api() {
    local seconds=${TIDE_FUZZ_SECONDS:-600} log=build/address/api-fuzzer.log
    configure_whole build/address -DTIDE_LTO=OFF "${sanitized[@]}"
    build build/address ecs
    timeout $((seconds * 6 + 60)) build/address/tests/lua-env tests/lua/misuse/fuzz_test.lua "$seconds" 2>"$log" ||
        { tail -n 60 "$log" && return 1; }
}

# 100,000 random programs, compiled and interpreted.
stage_long_compiler() {
    configure build
    build build ecs
    build/tests/lua-env tests/lua/compile/hunt.lua search 100000 1 "$jobs"
}

# Seeded tests read TIDE_LONG as a factor on their number of rounds. At 50, the soak test plays a million frames.
stage_long_tests() {
    TIDE_LONG=${TIDE_LONG:-50} scripts/test --tests-regex '^(c|lua)/' --exclude-regex differential --timeout 3600
}

stage_install() { tests/package/check static; }
stage_installs() { tests/package/check shared fetch cpack rock source_rock rock55; }
stage_two_files() { tests/package/check two_files; }
stage_ports() { tests/package/ports/check aarch64 windows web saves; }

# It prints times, and fails only if a game's sides disagree.
stage_speeds() {
    export TIDE_BENCH_ROUNDS=${TIDE_BENCH_ROUNDS:-3}
    tests/package/check two_files_games
    tests/package/ports/check web_games
}

# A name that the script cannot keep apart shows without generating any code.
stage_joined() {
    scripts/amalgamate build/joined
    gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I/usr/include/lua5.4 build/joined/tide.c
}

stage_lint() { scripts/lint; }

# The same ecs.so in a second release of Lua, whose compiler writes other bytecode.
stage_lua548() {
    need_conda lua548 lua=5.4.8 || { say "Lua 5.4.8 is installed with micromamba, which is missing." && return 1; }
    TIDE_LUA_PROGRAM=$TIDE_TOOLS/lua548/bin/lua scripts/test --tests-regex '^(lua|docs)/'
}

stage_lua55() { tests/package/ports/check lua55; }

stage_long_lua55() { tests/package/ports/check lua55_programs; }

stage_coverage() {
    need gcovr
    [ ! -d build/coverage ] || find build/coverage -name '*.gcda' -delete
    suites coverage '^macros' -DCMAKE_C_COMPILER=gcc -DTIDE_COVERAGE=ON
    # Worker threads race on the counters, which can make gcov print a negative count for a branch.
    gcovr --root . --filter src/ --filter bindings/ --gcov-ignore-parse-errors --sort-uncovered --print-summary \
        --fail-under-line 90 --output build/coverage/lines.txt build/coverage
}
