/* What a symbol's name says about the kind of code behind it. */
#ifndef FIND_SYMBOLNAMES_H
#define FIND_SYMBOLNAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "demangle/demangle.h"

/* Whether it is that of a part split off a function, such as f.cold. Go's names may look so too. */
bool name_is_fragment(const char *symbol);

/* The same, or a part that the rest of the function calls, such as f.part.0. */
bool name_is_part(const char *symbol);

/*
 * Writes the name of the function that the symbol is a whole copy of: f for f.isra.0, and in Go
 * for f[int]. False if it is none. `origin` has room for the symbol.
 */
bool name_origin(const char *symbol, bool is_go, char *origin);

/* Why argN may not be what the source says in a function of that name, or NULL. */
const char *name_argument_doubt(const char *symbol, bool is_go);

/* Whether it is of a kind of clone that loses a result which no caller uses. */
bool name_may_lack_result(const char *symbol);

/* mold gives names to the entries of the PLT. */
bool name_is_stub(const char *symbol, size_t length);

bool name_is_ocaml(const char *symbol);

/* For a name that is only mentioned; a file may have a million crafted ones. */
enum { NAME_MENTION_COST = 16 };

/* Demangles into `buffer`. Returns the symbol itself if that fails, or costs too much. */
const char *name_shown(const char *symbol, unsigned cost_per_byte, struct demangled *buffer);

#endif
