#include "find/callgraph.h"

#include <stdlib.h>

#include "find/cfg.h"
#include "support/memory.h"
#include "support/strview.h"

#define INDIRECT "it calls through a pointer"
#define IMPORT "it calls a library function that is not known to be harmless"
#define SWITCH "it reaches code that may switch stacks"
#define SYSTEM_CALL "it reaches a system call, which may raise a signal or be cancelled"
#define UNCERTAIN "it reaches code that does not decode with certainty"

/* These functions never call back, and are no cancellation points. The manual lists them too. */
#define TRUSTED                                                                                  \
	"malloc calloc realloc free getenv secure_getenv atoi atol atoll "                       \
	"strtol strtoll strtoul strtoull "                                                       \
	"memchr memcmp memcpy memmem memmove mempcpy memrchr memset bcmp "                       \
	"stpcpy stpncpy strcasecmp strcat strchr strchrnul strcmp strcpy strcspn strdup strlen " \
	"strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn "     \
	"strstr strtok strtok_r "                                                                \
	"__errno_location __stack_chk_fail __stack_chk_fail_local"

/* A node is one code range: a function, or a fragment of one. */
struct graph_node {
	struct cfg cfg;
	const char *doubt;
	struct graph_edge {
		struct graph_node *from;
		uint64_t address; /* at which control enters this node */
	} * callers;
	size_t caller_count;
	bool has_cfg;
};

/* Compilers call strtol as __isoc23_strtol, and strcpy as __strcpy_chk. */
static bool is_trusted(const char *name)
{
	struct strview word = { name, strcspn(name, "@") };

	if (has_prefix(name, "__isoc23_"))
		word = (struct strview){ name + 9, word.length - 9 };
	else if (word.length > 6 && has_prefix(name, "__") &&
		 has_prefix(name + word.length - 4, "_chk"))
		word = (struct strview){ name + 2, word.length - 6 };
	/* memmem() rules out most names sooner than a walk of the list does. */
	return memmem(TRUSTED, sizeof(TRUSTED), word.start, word.length) &&
	       wordlist_has(TRUSTED, word);
}

struct libc_search {
	struct call_graph *graph;
	bool has_start; /* which libc gives to every program */
};

static void note_trusted(const struct target_symbol *symbol, void *context)
{
	struct libc_search *search = context;

	search->has_start |= strcmp(symbol->raw.name, "__libc_start_main") == 0;
	if (!has_prefix(symbol->raw.name, "_Z") && is_trusted(symbol->raw.name))
		number_table_set(&search->graph->trusted, symbol->raw.value, 0, search->graph);
}

void callgraph_open(struct call_graph *graph, struct module *module)
{
	struct libc_search search = { graph, false };
	bool is_libc = module_is_libc(module);
	uint64_t needed;

	*graph = (struct call_graph){ .module = module };
	/* A static program has its libc inside. Any other file's malloc is its own. */
	if (!is_libc && elf_dynamic_value(&module->target->elf, DT_NEEDED, &needed))
		return;
	(void)target_each_symbol(module->target, note_trusted, &search);
	if (!is_libc && !search.has_start) {
		free(graph->trusted.slots);
		graph->trusted = (struct number_table){ 0 };
	}
}

void callgraph_close(struct call_graph *graph)
{
	for (size_t i = 0; i < graph->count; i++) {
		cfg_free(&graph->nodes[i]->cfg);
		free(graph->nodes[i]->callers);
		free(graph->nodes[i]);
	}
	free(graph->nodes);
	free(graph->by_start.slots);
	free(graph->trusted.slots);
	*graph = (struct call_graph){ 0 };
}

static void push(struct graph_node ***nodes, size_t *count, struct graph_node *node)
{
	*(struct graph_node **)array_add(nodes, count, sizeof(struct graph_node *)) = node;
}

/* Gives the doubt to the node and to all that reach it. */
static void spread_doubt(struct graph_node *node, const char *doubt)
{
	struct graph_node **pending = NULL;
	size_t count = 0;

	for (push(&pending, &count, node); count;) {
		node = pending[--count];
		if (node->doubt)
			continue;
		node->doubt = doubt;
		for (size_t i = 0; i < node->caller_count; i++)
			push(&pending, &count, node->callers[i].from);
	}
	free(pending);
}

static struct graph_node *node_at(struct call_graph *graph, uint64_t address)
{
	struct code_range range;

	codemap_range(module_map(graph->module), address, &range);
	if (!range.is_measured && range.start != address)
		code_range_start_at(&range, address);

	struct graph_node *node = number_table_get(&graph->by_start, range.start, 0);

	if (!node) {
		node = xcalloc(1, sizeof(*node));
		node->cfg.range = range;
		number_table_set(&graph->by_start, range.start, 0, node);
		push(&graph->nodes, &graph->count, node);
	}
	return node;
}

/* A node's graph tells nothing about code that is entered where it has no instruction. */
static void check_edge(const struct graph_node *node, const struct graph_edge *edge)
{
	if (node->doubt)
		spread_doubt(edge->from, node->doubt);
	else if (node->has_cfg && cfg_byte(&node->cfg, edge->address) != BYTE_STARTS_INSTRUCTION)
		spread_doubt(edge->from, UNCERTAIN);
}

static void add_edge(struct call_graph *graph, struct graph_node *from, uint64_t address)
{
	uint64_t offset;

	if (number_table_get(&graph->trusted, address, 0))
		return;
	if (!elf_code_offset(&graph->module->target->elf, address, &offset)) {
		spread_doubt(from, UNCERTAIN);
		return;
	}

	struct graph_node *node = node_at(graph, address);
	struct graph_edge *edge = array_add(&node->callers, &node->caller_count, sizeof(*edge));

	*edge = (struct graph_edge){ from, address };
	check_edge(node, edge);
}

/* A symbol that the file defines is an import too, since another file may interpose it. */
static void go_through_slot(struct call_graph *graph, struct graph_node *from, uint64_t slot)
{
	struct slot_binding binding = module_slot_binding(graph->module, slot);

	if (number_table_get(&graph->trusted, binding.address, 0) ||
	    (binding.name && !binding.address && is_trusted(binding.name)))
		return;
	if (binding.name)
		spread_doubt(from, IMPORT);
	else if (!binding.address || binding.is_resolver)
		spread_doubt(from, INDIRECT);
	else
		add_edge(graph, from, binding.address);
}

static void go_to(struct call_graph *graph, struct graph_node *from, uint64_t address)
{
	struct code_range range;

	codemap_range(module_map(graph->module), address, &range);

	uint64_t slot = range.name ? 0 : codemap_stub_slot(graph->module->target, address);

	if (slot)
		go_through_slot(graph, from, slot);
	else
		add_edge(graph, from, address);
}

/*
 * A cold fragment with only cases and landing pads has no jump to it, but its unwind entry follows
 * its function's.
 */
static void add_hidden_fragment(struct call_graph *graph, struct graph_node *node)
{
	const struct code_range *own = &node->cfg.range;
	struct code_range range;

	codemap_range(module_map(graph->module), own->successor, &range);
	if (own->successor && range.start == own->successor && range.is_fragment)
		add_edge(graph, node, range.start);
}

static void add_branch_out(struct call_graph *graph, struct graph_node *node,
			   const struct branch_out *branch_out)
{
	const struct code_range *own = &node->cfg.range;
	struct code_range range;

	if (branch_out->flow == FLOW_SLOT_JUMP) {
		go_through_slot(graph, node, branch_out->target);
	} else if (branch_out->flow == FLOW_INDIRECT_JUMP) {
		spread_doubt(node, INDIRECT);
	} else if (branch_out->flow == FLOW_TABLE_JUMP) {
		codemap_range(module_map(graph->module), branch_out->target, &range);
		if (range.start == own->successor && codemap_is_fragment_of(&range, own))
			add_edge(graph, node, range.start);
	} else if (branch_out->flow != FLOW_RETURN) {
		go_to(graph, node, branch_out->target);
	}
}

static const char *own_doubt(const struct cfg *cfg)
{
	if (cfg->doubt || cfg->runs_on)
		return UNCERTAIN;
	if (cfg->loads_stack_pointer)
		return SWITCH;
	return cfg->makes_system_call ? SYSTEM_CALL : NULL;
}

static void explore(struct call_graph *graph, struct graph_node *node)
{
	struct cfg *cfg = &node->cfg;

	cfg_make(cfg, module_map(graph->module));
	node->has_cfg = true;
	if (own_doubt(cfg))
		spread_doubt(node, own_doubt(cfg));
	for (size_t i = 0; i < node->caller_count; i++)
		check_edge(node, &node->callers[i]);
	/* Indirect calls are checked first, since they need no further code to be read. */
	for (size_t i = 0; !node->doubt && i < cfg->call_count; i++)
		if (!cfg->calls[i].target && !cfg->calls[i].slot)
			spread_doubt(node, INDIRECT);
	for (size_t i = 0; !node->doubt && i < cfg->call_count; i++) {
		if (cfg->calls[i].slot)
			go_through_slot(graph, node, cfg->calls[i].slot);
		else
			go_to(graph, node, cfg->calls[i].target);
	}
	for (size_t i = 0; !node->doubt && i < cfg->branch_out_count; i++)
		add_branch_out(graph, node, &cfg->branches_out[i]);
	if (!node->doubt && cfg->has_hidden_ways)
		add_hidden_fragment(graph, node);
	if (node->doubt)
		cfg_free(cfg);
}

const char *callgraph_doubt(struct call_graph *graph, const struct function *function)
{
	if (graph->trusted.count && (is_trusted(function->symbol) ||
				     number_table_get(&graph->trusted, function->address, 0)))
		return NULL;

	struct graph_node *node = node_at(graph, function->address);

	while (!node->doubt && graph->explored_count < graph->count)
		explore(graph, graph->nodes[graph->explored_count++]);
	if (!node->doubt && cfg_byte(&node->cfg, function->address) != BYTE_STARTS_INSTRUCTION)
		return UNCERTAIN;
	return node->doubt;
}
