// The `tide` command: picks the subcommand, and prints the help.
#include "cli.h"

#include <lua.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "Tide runs Lua games on an entity-component-system, and reloads them as you edit.\n"
    "\n"
    "Usage:\n"
    "  tide run SCRIPT [options]      step the script's world until Ctrl-C\n"
    "  tide explain SCRIPT [options]  say which systems and lines cost the most, and why\n"
    "  tide types [SCRIPT]            print editor annotations for the script's types, or for the module\n"
    "  tide schema SCRIPT [TYPE]      print JSON Schema for the script's scene files, or for one type\n"
    "  tide dump SAVE                 print a save file as JSON\n"
    "  tide --help | --version\n"
    "\n"
    "Options of run:\n"
    "  --frames N        stop after N frames, run flat out; otherwise frames keep to real time\n"
    "  --fps N           frames a second, so dt is 1/N (60)\n"
    "  --watch           reload scripts, scenes and prefabs when they change, and run on after errors\n"
    "  --budget SECONDS  stop a script call that takes longer; 0 is no limit (2 with --watch, else 0)\n"
    "  --threads N       threads for compiled systems (1)\n"
    "  --load FILE       start from a save\n"
    "  --save FILE       save when the run ends, on Ctrl-C too\n"
    "  --stats           print the time of each system when the run ends\n"
    "  --inspect[=PORT]  serve the inspector on this machine, and print its address\n"
    "  --paused          with --inspect, start paused\n"
    "\n"
    "Options of explain:\n"
    "  --frames N        how many frames to watch (60); also --fps and --load\n"
    "  --listing         print each compiled program\n"
    "\n"
    "Examples:\n"
    "  tide run game.lua --watch --inspect\n"
    "  tide run game.lua --frames 600 --stats --save level.save\n"
    "  tide explain game.lua\n"
    "  tide types game.lua > meta/game.lua\n"
    "  tide dump level.save\n"
    "\n"
    "The exit code is 1 after an error in a script or a file, and 2 after one on the command line.\n";

static const tc_command commands[] = {
    {"run", tc_run, " --frames --fps --watch --budget --threads --load --save --stats --inspect --paused ", "a script",
     false},
    {"explain", tc_explain, " --frames --fps --load --listing ", "a script", false},
    {"types", tc_types, "", NULL, false},
    {"schema", tc_schema, "", "a script", true},
    {"dump", tc_dump, "", "a save file", false},
};

static bool is_given(int argc, char **argv, const char *option) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], option) == 0) return true;
    }
    return false;
}

int main(int argc, char **argv) {
    static const char version[] = "tide " TIDE_VERSION " (" LUA_RELEASE ")\n";
    if (argc < 2) {
        fputs(help, stderr);
        return TC_USAGE;
    }
    if (is_given(argc, argv, "--help") || is_given(argc, argv, "-h") || strcmp(argv[1], "help") == 0) {
        return tc_output(help, strlen(help));
    }
    if (is_given(argc, argv, "--version")) return tc_output(version, strlen(version));

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(argv[1], commands[i].name) != 0) continue;
        tc_options options;
        return tc_parse(&commands[i], argc - 2, argv + 2, &options) ? commands[i].run(&options) : TC_USAGE;
    }
    if (strstr(argv[1], ".lua")) {
        tc_usage_error("a command comes first, as in 'tide run %s'", argv[1]);
    } else {
        tc_usage_error("there is no command '%s' (there are run, explain, types, schema and dump)", argv[1]);
    }
    return TC_USAGE;
}
