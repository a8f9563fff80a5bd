/* One option's value, from and to text. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "base/text.h"

static bool within(const Option *option, double value) {
    return value >= option->least && value <= option->most; /* false for NaN */
}

static bool read_integer(const Option *option, const char *text, char **end, long *value) {
    errno = 0;
    *value = strtol(text, end, 10);
    return *end != text && errno == 0 && within(option, (double)*value);
}

static bool refuse_number(const Option *option, const char *kind, const char *text, Error *error) {
    if (option->least == option->most)
        return FAIL_INPUT(error, "'%s' is not supported; the only value is %.16g", text,
                          option->least);
    return FAIL_INPUT(error, "'%s' is not %s from %.16g to %.16g", text, kind, option->least,
                      option->most);
}

/* Choice number `index` and its length, or null. */
static const char *choice_at(const Option *option, int index, size_t *length) {
    const char *choice = option->argument;
    for (; index > 0 && choice; index--) {
        choice = strchr(choice, '|');
        choice = choice ? choice + 1 : nullptr;
    }
    *length = choice ? strcspn(choice, "|") : 0;
    return choice;
}

static bool parse_choice(const Option *option, const char *text, size_t length, int *index,
                         Error *error) {
    size_t choice_length = 0;
    const char *choice = nullptr;
    for (*index = 0; (choice = choice_at(option, *index, &choice_length)); ++*index)
        if (choice_length == length && strncmp(choice, text, length) == 0)
            return true;
    return FAIL_INPUT(error, "'%.*s' is not one of %s", (int)length, text, option->argument);
}

static bool parse_choices(const Option *option, const char *text, int *bits, Error *error) {
    *bits = 0;
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        int index = 0;
        if (!parse_choice(option, text, length, &index, error))
            return false;
        *bits |= 1 << index;
        text += length;
    } while (*text++ == ',');
    return true;
}

static bool parse_range(const Option *option, const char *text, Range *range, Error *error) {
    char *end = nullptr;
    bool valid = read_integer(option, text, &end, &range->first);
    range->last = range->first;
    if (valid && *end == '-')
        valid = read_integer(option, end + 1, &end, &range->last);
    return (valid && !*end && range->first <= range->last) ||
           refuse_number(option, "a rising range A-B of whole numbers", text, error);
}

static bool parse_amount(const Option *option, const char *text, Amount *amount, Error *error) {
    char *end = nullptr;
    amount->value = text_to_real(text, &end);
    amount->percent = strcmp(end, "%") == 0;
    bool valid = amount->percent ? amount->value > 0 && amount->value <= 100
                                 : !*end && within(option, amount->value) &&
                                       amount->value == (double)(long)amount->value;
    return valid || refuse_number(option, "a share such as 10%, or a whole number", text, error);
}

bool option_parse(const Option *option, const char *text, void *values, Error *error) {
    void *value = (char *)values + option->offset;
    char *end = nullptr;
    switch (option->kind) {
    case OPTION_INTEGER:
        return (read_integer(option, text, &end, value) && !*end) ||
               refuse_number(option, "a whole number", text, error);
    case OPTION_REAL:
        *(double *)value = text_to_real(text, &end);
        return (end != text && !*end && within(option, *(double *)value)) ||
               refuse_number(option, "a number", text, error);
    case OPTION_CHOICE: return parse_choice(option, text, strlen(text), value, error);
    case OPTION_CHOICES: return parse_choices(option, text, value, error);
    case OPTION_RANGE: return parse_range(option, text, value, error);
    case OPTION_AMOUNT: return parse_amount(option, text, value, error);
    case OPTION_FLAG:
        *(bool *)value = strcmp(text, "true") == 0;
        return *(bool *)value || strcmp(text, "false") == 0 ||
               FAIL_INPUT(error, "'%s' is neither true nor false", text);
    default: *(const char **)value = text; return *text || FAIL_INPUT(error, "the value is empty");
    }
}

static void write_choices(const Option *option, int bits, char *buffer) {
    size_t length = 0, used = 0;
    const char *choice = nullptr;
    for (int index = 0; (choice = choice_at(option, index, &length)); index++)
        if (bits >> index & 1)
            used += (size_t)snprintf(buffer + used, OPTION_TEXT_SIZE - used, "%s%.*s",
                                     used ? "," : "", (int)length, choice);
}

const char *option_text(const Option *option, const void *values, char buffer[OPTION_TEXT_SIZE]) {
    const void *value = (const char *)values + option->offset;
    const Range *range = value;
    const Amount *amount = value;
    switch (option->kind) {
    case OPTION_INTEGER: snprintf(buffer, OPTION_TEXT_SIZE, "%ld", *(const long *)value); break;
    case OPTION_REAL: text_from_real(*(const double *)value, "", buffer, OPTION_TEXT_SIZE); break;
    case OPTION_CHOICE: write_choices(option, 1 << *(const int *)value, buffer); break;
    case OPTION_CHOICES: write_choices(option, *(const int *)value, buffer); break;
    case OPTION_RANGE:
        snprintf(buffer, OPTION_TEXT_SIZE, "%ld-%ld", range->first, range->last);
        break;
    case OPTION_AMOUNT:
        text_from_real(amount->value, amount->percent ? "%" : "", buffer, OPTION_TEXT_SIZE);
        return amount->value > 0 ? buffer : nullptr;
    case OPTION_FLAG: return *(const bool *)value ? "true" : "false";
    case OPTION_TEXT: return *(const char *const *)value;
    }
    return buffer;
}
