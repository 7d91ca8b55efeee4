// `kiln compile` under the name that existing scripts call.
#include "compiler/cli/command.h"

int main(int argc, char **argv) { return tfcompile_main(argc, argv); }
