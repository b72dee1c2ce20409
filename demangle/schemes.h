/*
 * The three manglings, as demangle.c sees them. Each takes a NUL-terminated symbol whose prefix has
 * been checked, and leaves its result in `out` and its status in `out->budget`.
 */
#ifndef DEMANGLE_SCHEMES_H
#define DEMANGLE_SCHEMES_H

#include "demangle/text.h"

/* _Z... and _GLOBAL__I_... */
void itanium_demangle(const char *symbol, size_t length, enum demangle_form form, struct text *out);
bool itanium_invents(const struct sought_word *word);

/* _ZN...17h<hash>E. False, with nothing written, for any other name that starts with _ZN. */
bool rust_legacy_demangle(const char *symbol, size_t length, struct text *out);
bool rust_legacy_may_hide_words(const char *symbol, size_t length);

/* _R... */
void rust_v0_demangle(const char *symbol, size_t length, struct text *out);
bool rust_v0_invents(const struct sought_word *word);
bool rust_v0_may_hide_words(const char *symbol, size_t length);

#endif
