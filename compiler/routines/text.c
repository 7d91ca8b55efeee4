#include "compiler/routines/text.h"

const char ROUTINES_TEXT[] = {
#include "compiler/routines/text.inc"
    0};
