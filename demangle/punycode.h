/* Punycode (RFC 3492) as Rust v0 uses it, with an underscore for the hyphen. */
#ifndef DEMANGLE_PUNYCODE_H
#define DEMANGLE_PUNYCODE_H

#include "demangle/text.h"

/* Appends the identifier as UTF-8, or fails the budget of `out`. */
void punycode_print(const char *bytes, size_t length, struct text *out);

#endif
