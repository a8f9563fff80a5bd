#include "base/options.h"

#include <stdio.h>
#include <string.h>

#include "base/spelling.h"

const Option *options_find(const OptionGroup *groups, const char *name, void **values,
                           Error *error) {
    Suggestion suggestion = {.word = name};
    for (; groups->table; groups++)
        for (const Option *option = groups->table; option->name; option++) {
            if (option->flags & OPTION_DERIVED)
                continue;
            if (strcmp(option->name, name) == 0) {
                *values = groups->values;
                return option;
            }
            suggestion_consider(&suggestion, option->name);
        }
    if (suggestion.best)
        error_set(error, NICEGAN_BAD_INPUT, "unknown option --%s; did you mean --%s?", name,
                  suggestion.best);
    else
        error_set(error, NICEGAN_BAD_INPUT, "unknown option --%s; --help lists them", name);
    return nullptr;
}

void options_reset(const OptionGroup *groups) {
    Error unused;
    for (; groups->table; groups++)
        for (const Option *option = groups->table; option->name; option++)
            if (option->fallback)
                option_parse(option, option->fallback, groups->values, &unused);
}

bool options_apply(const OptionGroup *groups, const char *const *list, Error *error) {
    for (; list && list[0]; list += 2) {
        void *values = nullptr;
        const Option *option = options_find(groups, list[0], &values, error);
        if (!option)
            return false;
        if (!list[1])
            return FAIL_INPUT(error, "--%s needs a value: %s", option->name, option->argument);
        if (!option_parse(option, list[1], values, error)) {
            char context[OPTION_TEXT_SIZE];
            snprintf(context, sizeof context, "--%s", option->name);
            error_add_context(error, context);
            return false;
        }
    }
    return true;
}

const char *options_given(const char *const *list, const char *name) {
    const char *value = nullptr;
    for (; list && list[0] && list[1]; list += 2)
        if (strcmp(list[0], name) == 0)
            value = list[1];
    return value;
}
