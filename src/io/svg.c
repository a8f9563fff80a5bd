#include "io/svg.h"

#include <jansson.h>
#include <string.h>

const char *svg_colour(long index) {
    static const char *const COLOURS[SVG_COLOURS] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#555555", "#e69f00", "#56b4e9", "#882255",
                                                     "#999933", "#332288"};
    return COLOURS[index % SVG_COLOURS];
}

void svg_open(FILE *svg, long width, long height) {
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%ld' height='%ld' "
            "viewBox='0 0 %ld %ld' font-family='sans-serif' font-size='12'>\n"
            "<rect width='%ld' height='%ld' fill='white'/>\n",
            width, height, width, height, width, height);
}

void svg_line(FILE *svg, long x1, long y1, long x2, long y2, const char *colour) {
    fprintf(svg, "<line x1='%ld' y1='%ld' x2='%ld' y2='%ld' stroke='%s' stroke-width='1.5'/>\n", x1,
            y1, x2, y2, colour);
}

void svg_open_text(FILE *svg, long x, long y, const char *anchor) {
    fprintf(svg, "<text x='%ld' y='%ld' text-anchor='%s'>", x, y, anchor);
}

/* XML has no control characters, nor bytes that are not UTF-8. */
void svg_escape(FILE *svg, const char *text) {
    json_t *unicode = json_string(text);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (strchr("<>&'\"", *c))
            fprintf(svg, "&#%d;", *c);
        else
            fputc(*c < ' ' || (*c > '~' && !unicode) ? '?' : *c, svg);
    json_decref(unicode);
}
