#include "plan/binding.h"

#include <errno.h>
#include <stdlib.h>

#include "find/debuginfo.h"
#include "find/operands.h"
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
	struct plan *plan;
	struct argument_rules rules;
	const struct fetch_list *typed;
	struct fetch_fate *fates; /* one for each typed fetch */
	unsigned word_count;
	bool names_variable, shows_values;
	struct fetch_list *on_return; /* of all the points */
	struct name_table texts;      /* each cause, dropped parameter and spelled list, once */
	struct name_list dropped;     /* the parameters that `params` cannot show */
	const char *err;

	/* The site that is being bound. */
	const struct point *point;
	struct dwarf_scope scope;
	struct placed_arguments placed;
};

bool binding_is_needed(const struct points *points)
{
	for (size_t i = 0; i < points->count; i++)
		if (points->items[i].insn_sites)
			return true;
	return fetch_list_names_variable(&points->items->spec->args);
}

/* The slot's name is a copy of the text that lasts as long as the plan. */
static struct name_slot *slot_of(struct binder *binder, const char *text)
{
	struct name_slot *slot = name_table_find(&binder->texts, text);

	return slot ? slot
		    : name_table_add(&binder->texts, pool_string(&binder->plan->strings, text));
}

static void note_lack(struct binder *binder, struct fetch_fate *fate, const char *cause)
{
	if (!fate->cause)
		fate->cause = slot_of(binder, cause)->name;
	if (fate->last != binder->point)
		name_list_add(&fate->lacking, "%s", binder->point->label->name);
	fate->last = binder->point;
}

/* An argument that was typed keeps its place in a run's rows, even where it cannot be read. */
static const char *bind(struct binder *binder, struct fetch *fetch)
{
	const char *cause = variables_adopt(&binder->scope, fetch);

	if (!cause)
		cause = arguments_place_one(&binder->placed, fetch, &binder->rules);
	if (cause && fetch->typed.start && binder->rules.is_run)
		arguments_add_absent(&binder->placed.on_entry, fetch, &binder->rules);
	return cause;
}

static void bind_operands(struct binder *binder)
{
	for (unsigned i = 1;
	     i <= TRACEFS_MAX_ARGUMENTS && operands_nth(binder->scope.insn_site, i).length; i++) {
		const char *cause =
			bind(binder, &(struct fetch){ .base = FETCH_ARGUMENT, .number = i });

		if (cause && binder->shows_values)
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

	/* Each inlined copy of a function may lack the parameter, but it is named once. */
	if (!slot->value++)
		name_list_add(&binder->dropped, "%s", slot->name);
}

static const char *bind_parameters(struct binder *binder)
{
	const struct dwarf_scope *scope = &binder->scope;

	errno = ENOENT;
	if (scope->no_scope_reason || !binder->rules.wants_entry)
		return scope->no_scope_reason ? scope->no_scope_reason : NOT_AT_RETURN;
	return dwarf_each_parameter(scope->file->set->debuginfo.dwarf, &scope->site, bind_parameter,
				    binder);
}

static void bind_typed(struct binder *binder, size_t index)
{
	const struct fetch *typed = &binder->typed->items[index];
	struct fetch_fate *fate = &binder->fates[index];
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

/* Returns the plan's copy of the site's list. Lists are large, so equal ones are shared. */
static const struct fetch_list *share_list(struct binder *binder)
{
	struct fetch_list *own = &binder->placed.on_entry;
	AUTOFREE char *text = line_of_fetches(own);
	struct plan *plan = binder->plan;

	for (size_t i = 0; i < own->count; i++) {
		char number[sizeof("65535")];

		snprintf(number, sizeof(number), "%u", own->items[i].value);
		text_extend(&text, " ", number);
		if (own->items[i].formula) {
			AUTOFREE char *formula = formula_text(own->items[i].formula);

			text_extend(&text, "=", formula);
		}
	}

	struct name_slot *slot = slot_of(binder, text); /* has the list's index, plus 1 */

	if (!slot->value) {
		plan_keep_fetches(plan, *own);
		*own = (struct fetch_list){ 0 };
		slot->value = (uint32_t)plan->fetch_list_count;
	}
	return plan->fetch_lists[slot->value - 1];
}

static void take_scope(struct binder *binder, const struct insn_site *insn_site)
{
	struct dwarf_scope *scope = &binder->scope;
	const char *cause = NULL;

	scope->insn_site = insn_site;
	if (binder->word_count && (!insn_site || insn_site->kind != INSN_SITE_USDT))
		words_place(&scope->words, binder->word_count, binder->point, insn_site);
	scope->site.address = insn_site ? 0 : point_entry_address(binder->point);
	if (insn_site) {
		scope->site = insn_site->scope;
		if (insn_site->kind == INSN_SITE_USDT)
			cause = "a marker has no named values, only arg1 and up, and no global has that name";
	} else if (binder->names_variable) {
		cause = debuginfo_site_at(&scope->file->set->debuginfo, scope->target,
					  point_entry_address(binder->point), &scope->site);
		if (!cause && !scope->site.scope)
			cause = "the file's DWARF does not describe this function";
	}
	scope->no_scope_reason = cause ? slot_of(binder, cause)->name : NULL;
}

static bool are_spelled_alike(const struct fetch_list *a, const struct fetch_list *b)
{
	AUTOFREE char *a_text = line_of_fetches(a);
	AUTOFREE char *b_text = line_of_fetches(b);

	return strcmp(a_text, b_text) == 0;
}

static const struct fetch_list *bind_site(struct binder *binder, const struct insn_site *insn_site)
{
	struct placed_arguments *placed = &binder->placed;

	take_scope(binder, insn_site);
	placed->on_entry.count = placed->on_return.count = 0;
	for (size_t i = 0; i < binder->typed->count; i++)
		bind_typed(binder, i);
	if (!binder->typed->count && insn_site && insn_site->kind == INSN_SITE_USDT)
		bind_operands(binder);
	arguments_place(placed, &(struct fetch_list){ 0 }, &binder->rules);

	/* The return's fetches are the same wherever all can be read, so keep the longest list. */
	struct fetch_list *on_return = binder->on_return;

	if (!binder->rules.wants_entry && placed->on_return.count == on_return->count &&
	    !are_spelled_alike(&placed->on_return, on_return))
		binder->err =
			"-r: these functions have their globals in different places; use -b, or a probe for each";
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

static void bind_point(struct binder *binder, struct point *point)
{
	binder->point = binder->scope.point = point;
	binder->scope.file = point->file;
	binder->scope.target = point->target;
	binder->rules.convention = point->convention;
	if (point->kind != POINT_INSN_SITES)
		point->on_entry = bind_site(binder, NULL);
	for (struct point_insn_site *member = point->insn_sites; member; member = member->next)
		member->fetches = bind_site(binder, member->insn_site);
}

const char *binding_make(struct plan *plan, const struct points *points,
			 struct argument_rules rules, unsigned word_count,
			 bool *follows_narrow_stack_slot)
{
	const struct fetch_list *typed = &points->items->spec->args;
	struct binder binder = {
		.plan = plan,
		.rules = rules,
		.typed = typed,
		.fates = xcalloc(typed->count, sizeof(struct fetch_fate)),
		.word_count = word_count,
		.names_variable = fetch_list_names_variable(typed),
		.shows_values = query_uses_values(plan->query),
		.on_return = plan_keep_fetches(plan, (struct fetch_list){ 0 }),
		.scope = { .plan = plan, .wants_entry = rules.wants_entry, .is_run = rules.is_run },
	};

	binder.rules.scope = &binder.scope;
	for (size_t i = 0; !binder.err && i < points->count; i++) {
		points->items[i].on_return = binder.on_return;
		if (!is_skipped(&points->items[i], plan->query->force))
			bind_point(&binder, &points->items[i]);
		if (!binder.err)
			binder.err = plan_values_check_limit(&plan->values);
	}
	for (size_t i = 0; i < typed->count; i++)
		binder.err = report_fate(&binder.fates[i], &typed->items[i], binder.err);

	AUTOFREE char *dropped = name_list_take(&binder.dropped);

	if (dropped && !binder.err && binder.shows_values)
		report_warning("params: leaves out %s%s", dropped,
			       report_level == REPORT_VERBOSE ? "" : "; -v says why");
	*follows_narrow_stack_slot = binder.placed.follows_narrow_stack_slot;
	free(binder.fates);
	name_table_free(&binder.texts);
	arguments_free(&binder.placed);
	return binder.err;
}
