/* Reads what a symbol's name says about the kind of code behind it. */
#ifndef FIND_SYMBOLNAMES_H
#define FIND_SYMBOLNAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "demangle/demangle.h"

/* Whether it names a fragment that its function jumps to, such as f.cold. Go's may look so too. */
bool name_is_fragment(const char *symbol);

/* Whether it names such a fragment, or code that its function calls, such as f.part.0. */
bool name_is_split_off(const char *symbol);

/*
 * Writes the name of the function that the symbol is a whole copy of: f for f.isra.0, and in Go
 * for f[int]. False if it is none. `origin` has room for the symbol.
 */
bool name_origin(const char *symbol, bool is_go, char *origin);

/* Why argN may not be what the source says in a function of that name, or NULL. */
const char *name_argument_doubt(const char *symbol, bool is_go);

/* Whether it names a kind of clone that loses a result which no caller uses. */
bool name_may_lack_result(const char *symbol);

/* Whether it names an entry of the PLT, as mold's symbols do. */
bool name_is_stub(const char *symbol, size_t length);

bool name_is_ocaml(const char *symbol);

/* The cost per byte of a name that is only mentioned; a file may have a million crafted ones. */
enum { NAME_MENTION_COST = 16 };

/* Demangles into `buffer`. Returns the symbol itself if that fails, or costs too much. */
const char *name_shown(const char *symbol, unsigned cost_per_byte, struct demangled *buffer);

#endif
