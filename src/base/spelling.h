/* "Did you mean ...?" */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

/* Start as {word}; `best` stays null until a candidate is near enough to be worth suggesting. */
typedef struct {
    const char *word, *best;
    long distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *candidate);

#endif
