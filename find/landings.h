/*
 * Finds the instructions at which an exception or a longjmp() has got the stack pointer of the
 * frame that it goes on in. A hit there shows that all deeper calls have been left.
 */
#ifndef FIND_LANDINGS_H
#define FIND_LANDINGS_H

#include "find/modules.h"

/*
 * Visits them in all the modules, for the means that some module uses. With `spares_libc`, a
 * longjmp() is seen where setjmp() returns. Returns a module that can throw though no unwinder has
 * a name, or NULL.
 */
const struct module *landings_each(struct module *first, bool spares_libc,
				   destination_visitor *visit, void *context);

#endif
