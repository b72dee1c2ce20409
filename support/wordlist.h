/* Short sets of words, written as one string with spaces between. */
#ifndef SUPPORT_WORDLIST_H
#define SUPPORT_WORDLIST_H

#include "support/word.h"

bool wordlist_has(const char *list, struct word word);
bool wordlist_has_prefix_of(const char *list, const char *text);

#endif
