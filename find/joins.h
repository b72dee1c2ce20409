/* Proves that the only way to the end of a stretch leads through its start. */
#ifndef FIND_JOINS_H
#define FIND_JOINS_H

#include "find/modules.h"
#include "find/stretch.h"

struct join_question {
	uint64_t start; /* the stretch's, as the key for support/search.h */
	const struct stretch *stretch;
	const struct function_cfg *fn_cfg; /* with its graphs; or NULL */
	void *asker;
	bool is_joined; /* something may lead to a later instruction than its first */
};

/* Answers the questions, and sorts them. They are all about this module, and must not overlap. */
void joins_find(struct module *module, struct join_question *questions, size_t count);

#endif
