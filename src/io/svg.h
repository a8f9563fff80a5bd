/* What our plots share. Positions are whole pixels, so that no locale's decimal comma reaches the
 * file. */
#ifndef IO_SVG_H
#define IO_SVG_H

#include <stdio.h>

enum { SVG_COLOURS = 10 };
#define SVG_GRID "#e4e4e4"

/* The first are told apart with any kind of colour vision. */
const char *svg_colour(long index);

/* On white. The caller closes it. */
void svg_open(FILE *svg, long width, long height);

void svg_line(FILE *svg, long x1, long y1, long x2, long y2, const char *colour);

/* The caller writes the text and closes it. */
void svg_open_text(FILE *svg, long x, long y, const char *anchor);

/* Any bytes, as text that is safe in an element or attribute of SVG or HTML. */
void svg_escape(FILE *svg, const char *text);

#endif
