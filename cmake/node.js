// Linked into the programs that Emscripten builds for node, which would otherwise see none of the environment.
Module.preRun = () => Object.assign(ENV, process.env);
