/*
 * Compares a function's name as people write it with that in the file: Workspace::new for Rust's
 * <cargo::Workspace>::new, Stack::push for C++'s Stack<int>::push, main.T.m for Go's main.(*T).m.
 * Both are taken as a row of identifiers, without generic arguments and ABI tags.
 */
#ifndef FIND_SPELLING_H
#define FIND_SPELLING_H

#include "support/strview.h"

/* The function's own identifier, which is the last; empty if there is none. */
struct strview spelling_last(const char *name);

/* Whether both end alike, and `name` has the other identifiers of `typed` in their order. */
bool spelling_fits(const char *typed, const char *name);

#endif
