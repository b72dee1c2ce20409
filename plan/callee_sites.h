/* Follows the calls of a run's points to the depth of -G, and adds their sites; see callees.h. */
#ifndef PLAN_CALLEE_SITES_H
#define PLAN_CALLEE_SITES_H

#include "plan/site_builder.h"

/*
 * The fetches of ROLE_CALLEE_ENTRY. The first is a pointer, a jump's condition, or at an arrival
 * the return address. A call through a table has the table's first words there, and two more.
 */
enum { CALLEE_OPERAND, CALLEE_FRAME, CALLEE_INDEX, CALLEE_TABLE };
enum { CALLEE_TABLE_WORDS = 64 };

/* Fails if they pass the limit on probes. */
const char *callee_sites_add(struct site_builder *builder);

#endif
