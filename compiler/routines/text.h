#ifndef KILN_COMPILER_ROUTINES_TEXT_H_
#define KILN_COMPILER_ROUTINES_TEXT_H_

// The source of all the routines, without machine.h.
extern const char ROUTINES_TEXT[];

#endif
