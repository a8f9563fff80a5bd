#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

static locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
    locale_t own = uselocale(previous);
    if (own != previous)
        freelocale(own);
}

double text_to_real(const char *text, char **end) {
    locale_t previous = enter_c_locale();
    double value = strtod(text, end);
    leave_c_locale(previous);
    return value;
}

void text_from_real(double value, const char *suffix, char *buffer, size_t size) {
    locale_t previous = enter_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(buffer, size, "%.*g%s", digits, value, suffix);
        if (strtod(buffer, nullptr) == value)
            break;
    }
    leave_c_locale(previous);
}
