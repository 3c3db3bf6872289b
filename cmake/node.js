// Linked into the programs that Emscripten builds for node, which would otherwise see none of the environment. A program
// that never asks for it has no ENV.
Module.preRun = () => typeof ENV === "object" && Object.assign(ENV, process.env);
