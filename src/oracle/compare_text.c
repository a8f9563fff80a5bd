/* Findings in words. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "oracle/compare.h"

enum { LONGEST_NAME = 200 };

[[gnu::format(printf, 2, 3)]]
static void append(Sentence *sentence, const char *format, ...) {
    size_t used = strlen(sentence->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->text + used, sizeof sentence->text - used, format, arguments);
    va_end(arguments);
}

/* A name comes from a file, and must not drive the terminal. */
static void append_name(Sentence *sentence, const char *name) {
    for (; *name && strlen(sentence->text) < LONGEST_NAME; name++) {
        unsigned char c = (unsigned char)*name;
        append(sentence, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    if (*name)
        append(sentence, "...");
}

static void append_problem(Sentence *sentence, const Finding *finding) {
    switch (finding->verdict) {
    case VERDICT_SKIPPED: append(sentence, "skipped"); break;
    case VERDICT_MISSING: append(sentence, "missing"); break;
    case VERDICT_NOT_FINITE: append(sentence, "a value is NaN, infinite or too large"); break;
    case VERDICT_SHAPE:
        append(sentence, "shape %s, where %s is expected", shape_text(finding->actual_shape).text,
               shape_text(finding->expected_shape).text);
        break;
    default: append(sentence, "error %.2e, limit %.1e", finding->error, finding->limit);
    }
    if (finding->error <= finding->limit && finding_failed(finding))
        append(sentence, ", but its scale is off by %.2e, limit %.1e", finding->scale_error,
               finding->scale_limit);
}

static void append_hint(Sentence *sentence, const Finding *finding) {
    static const char *const WORDS[] = {
        [HINT_ZERO] = "all zero",
        [HINT_NEGATED] = "the sign is flipped",
        [HINT_SCALED] = "scaled by a constant factor of",
        [HINT_SHIFTED] = "shifted by a constant",
        [HINT_RESHAPED] = "the same values in another shape",
        [HINT_TRANSPOSED] = "transposed: the first two axes are swapped",
        [HINT_FLIPPED] = "flipped in height and width",
        [HINT_CHANNELS_LAST] = "channels-last, where files hold channels first",
        [HINT_HINGE] = "rounding took a score across the corner of a hinge, so try another case",
    };
    if (finding->hint != HINT_NONE)
        append(sentence, "; %s", WORDS[finding->hint]);
    if (finding->hint == HINT_SCALED || finding->hint == HINT_SHIFTED)
        append(sentence, " %.9g", finding->amount);
}

Sentence finding_text(const Finding *finding) {
    Sentence sentence = {""};
    append_name(&sentence, finding->name);
    append(&sentence, ": ");
    append_problem(&sentence, finding);
    append_hint(&sentence, finding);
    return sentence;
}

Shape finding_worst_index(const Finding *finding) {
    Shape index = finding->expected_shape;
    long rest = finding->worst;
    for (int axis = index.rank - 1; axis >= 0; axis--) {
        index.dim[axis] = rest % finding->expected_shape.dim[axis];
        rest /= finding->expected_shape.dim[axis];
    }
    return index;
}

Sentence finding_worst_text(const Finding *finding) {
    Sentence sentence = {""};
    if (finding->worst >= 0)
        append(&sentence, "worst element %s: expected %.12g, actual %.12g",
               shape_text(finding_worst_index(finding)).text, finding->expected, finding->actual);
    return sentence;
}

Sentence comparison_text(const Comparison *result) {
    Sentence sentence = {""};
    if (result->first)
        append(&sentence, "first difference: %s", finding_text(result->first).text);
    else
        append(&sentence, result->match ? "match" : "no match: there was nothing to compare");
    return sentence;
}
