#include "plan/binding.h"

#include <errno.h>
#include <stdlib.h>

#include "find/debuginfo.h"
#include "find/operands.h"
#include "plan/site_builder.h"
#include "plan/skipped.h"
#include "plan/variables.h"
#include "support/report.h"

/* What has become of one typed fetch so far. */
struct fetch_fate {
	struct name_list lacking; /* the points that have a site without it */
	const struct point *last; /* of those */
	const char *cause;        /* the first */
	bool is_read;
};

struct binder {
	struct placed_arguments placed; /* of the site at hand */
	struct plan *plan;
	const struct plan_request *request;
	struct argument_rules *rules;
	const struct fetch_list *typed;
	struct fetch_fate *fates; /* one for each of those */
	const struct point *point;
	const char *err;
	struct name_list dropped; /* the parameters that `params` cannot show */
	unsigned typed_number;    /* of the fetch at hand */
	uint32_t value_count;
	unsigned word_count;
	bool names_variable;
	struct dwarf_scope scope;
};

bool binding_is_needed(const struct plan *plan, const struct fetch_list *typed)
{
	bool is_needed = fetch_list_names_variable(typed);

	for (size_t i = 0; i < plan->file_count; i++)
		is_needed |= plan->files[i].set->insn_site_count > 0;
	return is_needed;
}

/* One table serves all files. */
static struct name_slot *slot_of(const struct binder *binder, const char *text)
{
	return functions_intern(binder->plan->files->set, text);
}

/* A run shows as one value what has one name and is read in one way, at whichever site. */
static uint16_t number_value(struct binder *binder, struct fetch *data, bool is_on_entry)
{
	AUTOFREE char *key =
		xasprintf("%u %s %d %d %d %d", binder->typed_number, data->name, data->form,
			  data->type.is_string, data->base == FETCH_ABSENT, data->length);
	struct name_slot *slot = slot_of(binder, key);

	if (!slot->value) {
		slot->value = ++binder->value_count;
		data->value = (uint16_t)slot->value;
		if (is_on_entry)
			fetch_list_add(&binder->plan->bound_values, data);
	}
	if (slot->value >= FETCH_MAX_VALUES && binder->request->is_run)
		binder->err = "a run can show no more than 2,000 different values";
	return (uint16_t)slot->value;
}

static void note_lack(struct binder *binder, struct fetch_fate *fate, const char *cause)
{
	if (!fate->cause)
		fate->cause = slot_of(binder, cause)->name;
	if (fate->last != binder->point)
		name_list_add(&fate->lacking, "%s", binder->point->label->name);
	fate->last = binder->point;
}

static void give_number(struct fetch_list *list, size_t first, uint16_t number)
{
	while (first < list->count)
		list->items[first++].value = number;
}

/* One that was typed keeps its place in a run's rows, even if it cannot be read. */
static const char *bind(struct binder *binder, struct fetch *fetch)
{
	struct fetch_list *on_entry = &binder->placed.on_entry,
			  *on_return = &binder->placed.on_return;
	size_t entry_count = on_entry->count, return_count = on_return->count;
	const char *cause = variables_adopt(&binder->scope, fetch);
	uint16_t number;

	if (!cause)
		cause = arguments_place_one(&binder->placed, fetch, binder->rules);
	if (cause) {
		on_entry->count = entry_count;
		on_return->count = return_count;
		if (fetch->typed.start && binder->request->is_run)
			arguments_add_absent(on_entry, fetch);
	}
	/* Its data come first among its parts, and may be the return's. */
	if (on_return->count > return_count && on_return->items[return_count].part == PART_DATA)
		number = number_value(binder, &on_return->items[return_count], false);
	else if (on_entry->count > entry_count)
		number = number_value(binder, &on_entry->items[entry_count], true);
	else
		return cause;
	give_number(on_entry, entry_count, number);
	give_number(on_return, return_count, number);
	return cause;
}

static void bind_operands(struct binder *binder)
{
	for (unsigned i = 1;
	     i <= TRACEFS_MAX_ARGUMENTS && operands_nth(binder->scope.insn_site, i).length; i++) {
		const char *cause =
			bind(binder, &(struct fetch){ .base = FETCH_ARGUMENT, .number = i });

		if (cause && binder->request->shows_values)
			report_warning("%s: arg%u is left out: %s", binder->point->label->name, i,
				       cause);
	}
}

static void bind_parameter(const char *name, void *context)
{
	struct binder *binder = context;
	const char *cause =
		bind(binder, &(struct fetch){ .base = FETCH_VARIABLE, .path = strview_of(name) });

	if (!cause)
		return;
	report_detail("%s: %s is left out: %s", binder->point->label->name, name, cause);

	AUTOFREE char *title = xasprintf("%s of %s", name, binder->point->label->name);
	struct name_slot *slot = slot_of(binder, title);

	/* Each copy of a function may lack it. */
	if (!slot->value++)
		name_list_add(&binder->dropped, "%s", slot->name);
}

static const char *bind_parameters(struct binder *binder)
{
	const struct dwarf_scope *scope = &binder->scope;

	errno = ENOENT;
	if (scope->no_scope_reason || !binder->request->wants_entry)
		return scope->no_scope_reason ? scope->no_scope_reason : NOT_AT_RETURN;
	return dwarf_each_parameter(scope->file->set->debuginfo.dwarf, &scope->scope,
				    bind_parameter, binder);
}

static void bind_typed(struct binder *binder)
{
	const struct fetch *typed = &binder->typed->items[binder->typed_number];
	struct fetch_fate *fate = &binder->fates[binder->typed_number];
	struct fetch fetch = *typed;
	const struct insn_site *insn_site = binder->scope.insn_site;
	const char *cause =
		strview_is(fetch.typed, "params") ? bind_parameters(binder) : bind(binder, &fetch);

	if (!cause)
		fate->is_read = true;
	else if (errno == ENODATA && insn_site && insn_site->kind == INSN_SITE_USDT)
		binder->err = slot_of(binder, fetch_blame(typed, cause))->name;
	else
		note_lack(binder, fate, cause);
}

/* Sites share their lists, which are large. */
static const struct fetch_list *share_list(struct binder *binder)
{
	struct fetch_list *own = &binder->placed.on_entry;
	AUTOFREE char *text = xstrdup(line_of_fetches(own));
	struct plan *plan = binder->plan;

	if (strlen(text) > plan->longest_fetches)
		plan->longest_fetches = strlen(text);
	for (size_t i = 0; i < own->count; i++) {
		char number[sizeof("65535")];

		snprintf(number, sizeof(number), "%u", own->items[i].value);
		text_extend(&text, " ", number);
	}

	uintptr_t key = (uintptr_t)slot_of(binder, text)->name;
	struct fetch_list *list = number_table_get(&plan->fetch_lists, LIST_BOUND, key);

	if (!list) {
		list = xcalloc(1, sizeof(*list));
		number_table_set(&plan->fetch_lists, LIST_BOUND, key, list);
		*list = *own;
		*own = (struct fetch_list){ 0 };
	}
	return list;
}

static void take_scope(struct binder *binder, const struct insn_site *insn_site)
{
	struct dwarf_scope *scope = &binder->scope;
	const char *cause = NULL;

	scope->insn_site = insn_site;
	if (binder->word_count && (!insn_site || insn_site->kind != INSN_SITE_USDT))
		words_place(&scope->words, binder->word_count, binder->point, insn_site);
	scope->scope.address = insn_site ? 0 : point_entry_address(binder->point);
	if (insn_site) {
		scope->scope = insn_site->scope;
		if (insn_site->kind == INSN_SITE_USDT)
			cause = "a marker has no named values, only arg1 and up";
	} else if (binder->names_variable) {
		cause = debuginfo_site_at(&scope->file->set->debuginfo, scope->target,
					  point_entry_address(binder->point), &scope->scope);
		if (!cause && !scope->scope.scope)
			cause = "the file's DWARF does not describe this function";
	}
	scope->no_scope_reason = cause ? slot_of(binder, cause)->name : NULL;
}

static const struct fetch_list *bind_site(struct binder *binder, const struct insn_site *insn_site)
{
	struct placed_arguments *placed = &binder->placed;

	take_scope(binder, insn_site);
	placed->on_entry.count = placed->on_return.count = 0;
	for (binder->typed_number = 0; binder->typed_number < binder->typed->count;
	     binder->typed_number++)
		bind_typed(binder);
	if (!binder->typed->count && insn_site && insn_site->kind == INSN_SITE_USDT)
		bind_operands(binder);
	arguments_place(placed, &(struct fetch_list){ 0 }, binder->rules);

	/* The return's are the same wherever all can be read. */
	struct fetch_list *on_return = &binder->plan->arguments->on_return;

	if (placed->on_return.count > on_return->count) {
		free(on_return->items);
		*on_return = placed->on_return;
		placed->on_return = (struct fetch_list){ 0 };
	}
	return share_list(binder);
}

static const char *report_fate(struct fetch_fate *fate, const struct fetch *typed, const char *err)
{
	AUTOFREE char *names = name_list_take(&fate->lacking);

	if (err || !names)
		return err;
	err = failure("%s: %s", names, fetch_blame(typed, fate->cause));
	if (!fate->is_read)
		return err;
	report_warning("%s; it is left out there", err);
	return NULL;
}

const char *binding_make(struct plan *plan, const struct fetch_list *typed,
			 struct argument_rules *rules, const struct plan_request *request,
			 unsigned word_count)
{
	/* The first number is that of a result that was not typed. */
	struct binder binder = {
		.plan = plan, .request = request, .rules = rules, .typed = typed, .value_count = 1
	};

	plan->is_bound = true;
	binder.fates = xcalloc(typed->count, sizeof(*binder.fates));
	binder.word_count = word_count;
	binder.names_variable = fetch_list_names_variable(typed);
	rules->scope = &binder.scope;
	binder.scope.wants_entry = request->wants_entry;
	binder.scope.is_run = request->is_run;
	for (size_t i = 0; !binder.err && i < plan->points.count; i++) {
		struct point *point = &plan->points.items[i];

		if (is_skipped(point, request->force))
			continue;
		binder.point = point;
		binder.scope.file = point->file;
		binder.scope.target = point->target;
		rules->convention = point->convention;
		if (point->kind != POINT_INSN_SITES)
			point->on_entry = bind_site(&binder, NULL);
		for (struct point_insn_site *member = point->insn_sites; member;
		     member = member->next)
			member->fetches = bind_site(&binder, member->insn_site);
	}
	for (size_t i = 0; i < typed->count; i++)
		binder.err = report_fate(&binder.fates[i], &typed->items[i], binder.err);

	AUTOFREE char *dropped = name_list_take(&binder.dropped);

	if (dropped && !binder.err && request->shows_values)
		report_warning("params: leaves out %s%s", dropped,
			       report_level == REPORT_VERBOSE ? "" : "; -v says why");
	plan->arguments->follows_narrow_stack_slot = binder.placed.follows_narrow_stack_slot;
	rules->scope = NULL;
	free(binder.fates);
	arguments_free(&binder.placed);
	return binder.err;
}
