/* The ops, layers and blocks that can be run on their own. */
#ifndef ORACLE_PIECES_H
#define ORACLE_PIECES_H

#include "oracle/fixture.h"

/* Each table ends with a null name. */
extern const Piece PIECES[];   /* what a port has too; each has a golden */
extern const Piece TAPE_OPS[]; /* the tape's own ops, in the forms that PIECES leave out */

#endif
