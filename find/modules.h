/* A list of targets and the libraries that run beside them, for following calls through the GOT. */
#ifndef FIND_MODULES_H
#define FIND_MODULES_H

#include "find/codemap.h"
#include "find/got.h"
#include "support/hashtable.h"

/* One file of the list. Its map and its indexes are made when they are first needed. */
struct module {
	const struct target *target;
	struct target *library; /* the same, if the module owns it */
	struct module *next;
	struct name_table exports; /* a name's last index among the dynamic symbols */
	uint32_t *namesakes;       /* by such an index: the one before with that name, or 0 */
	bool has_got, has_libraries;
	struct code_map map;
	struct got got;
};

/* Returns the target's module, which it adds if need be. The list starts as NULL. */
struct module *modules_add(struct module **first, const struct target *target);
void modules_close(struct module *first);

struct code_map *module_map(struct module *module);

void module_each_code_segment(const struct module *module,
			      void (*visit)(struct span code, uint64_t address, void *context),
			      void *context);

/* As the decoder's each_possible_call(), over all the module's code. */
void module_each_possible_call(const struct module *module, call_visitor *visit, void *context);

/* Adds to the list what runs beside one of its modules; see file_list_beside(). */
void modules_load(struct module *first, struct module *module);

/* Whether the module is the C library or its loader, by its name. */
bool module_is_libc(const struct module *module);

/* Whether the list has every library that this module names as needed. */
bool modules_have_needs_of(const struct module *first, const struct module *module);

/*
 * What a slot of the GOT holds: a symbol that the loader looks up, or else an address in the module
 * itself. Zeroed for a variable, which may hold anything.
 */
struct slot_binding {
	const char *name;
	uint64_t address; /* 0 for an import; for an IFUNC, that of its resolver */
	bool is_resolver;
};

struct slot_binding module_slot_binding(struct module *module, uint64_t slot);

typedef void destination_visitor(struct module *module, uint64_t address, void *context);

enum slot_kind {
	SLOT_VARIABLE,
	SLOT_FUNCTION,
	SLOT_OPTIONAL, /* a weak import, which its user tests before the jump */
};

/*
 * Visits each function that a slot may lead to. Which library the loader prefers, or what an IFUNC
 * chooses, may differ from one process to the next, so there can be several.
 */
enum slot_kind modules_follow_slot(struct module *first, struct module *module, uint64_t slot,
				   destination_visitor *visit, void *context);

#endif
