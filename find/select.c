#include "find/select.h"

#include <inttypes.h>
#include <stdlib.h>

#include "find/exclusion.h"
#include "find/inlined.h"
#include "find/insn_site.h"
#include "find/places.h"
#include "find/usdt.h"
#include "support/memory.h"
#include "support/report.h"

enum number_form select_parse_number(const char *text, uint64_t *number)
{
	bool is_offset = strncasecmp(text, "@0x", 3) == 0;
	bool is_prefixed = strncasecmp(text + is_offset, "0x", 2) == 0;
	const char *digits = is_prefixed ? text + is_offset + 2 : text;

	if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return NUMBER_NONE;
	/* A number that is too large becomes the largest, which is in no segment. */
	*number = strtoull(digits, NULL, 16);
	return is_offset ? NUMBER_OFFSET : is_prefixed ? NUMBER_ADDRESS : NUMBER_BARE;
}

/*
 * Takes out the clones that are only noted, and the labels that are not wanted. Without -x a label
 * is the last resort, or it would renumber the events of functions.
 */
static void set_aside(struct function_set *set, const struct pattern *pattern)
{
	bool has_function = false;
	size_t kept = 0;

	for (size_t i = 0; i < set->count; i++)
		has_function |= !set->items[i].is_label && !set->items[i].is_clone;

	bool notes_clones = pattern->clones == CLONES_NOTED ||
			    (pattern->clones == CLONES_TAKEN_IF_ALONE && has_function);

	for (size_t first = 0, count; first < set->count; first += count) {
		struct function *aliases = &set->items[first];
		bool is_clone = notes_clones;

		count = functions_alias_count(set, first);
		for (size_t i = 0; i < count; i++)
			is_clone &= aliases[i].is_clone;
		if (is_clone)
			*(struct function *)array_add(&set->clones, &set->clone_count,
						      sizeof(*aliases)) = *aliases;
		for (size_t i = 0; i < count; i++)
			if (!(aliases[i].is_clone && notes_clones) &&
			    !(aliases[i].is_label && has_function && !pattern->whole_name))
				set->items[kept++] = aliases[i];
	}
	set->count = kept;
}

/* Selects everything if `matcher` is NULL. */
static const char *select_matching(struct function_set *set, const struct target *target,
				   const struct pattern *pattern, struct matcher *matcher)
{
	if (pattern->selects_usdt)
		return usdt_matching(set, target, matcher);
	if (!matcher && pattern->allows_shards && !pattern->selects_inlined && !pattern->excluded)
		return functions_first_shard(set, target, pattern->demangle);

	const char *err = functions_matching(set, target, matcher, pattern->demangle);

	if (!err && matcher)
		set_aside(set, pattern);
	return err || !pattern->selects_inlined
		       ? err
		       : inlined_of_functions(set, target, matcher, pattern->demangle);
}

const char *select_by_name(struct function_set *set, const struct target *target,
			   const struct pattern *pattern)
{
	struct matcher matcher;
	const char *err = matcher_compile(&matcher, pattern);

	if (!err)
		err = select_matching(set, target, pattern, &matcher);
	matcher_free(&matcher);
	return err;
}

static const char *select_copies(struct function_set *set, const struct target *target,
				 const struct pattern *pattern)
{
	struct matcher matcher;
	const char *err = matcher_compile(&matcher, pattern);

	if (!err)
		inlined_by_rule(set, target, &matcher);
	matcher_free(&matcher);
	return err;
}

char *select_number_as_offset(const struct target *target, const struct pattern *pattern)
{
	char *text = NULL;
	struct function_set set = { 0 };
	uint64_t number, address;
	enum number_form form = select_parse_number(pattern->text, &number);

	if ((form == NUMBER_BARE || form == NUMBER_ADDRESS) &&
	    elf_code_address(&target->elf, number, &address) && address != number &&
	    !functions_at(&set, target, address, pattern->demangle) && set.count)
		text = xasprintf("%s, which @0x%" PRIx64 " selects", set.items->name, number);
	functions_free(&set);
	return text;
}

/* The user may have meant an offset, as -l prints. With lld, it is a page from the address. */
static void warn_of_offset_reading(const struct function_set *set, const struct target *target,
				   const struct pattern *pattern)
{
	AUTOFREE char *as_offset = select_number_as_offset(target, pattern);

	if (as_offset)
		report_warning("%s: is taken as the address of %s; as a file offset it is %s",
			       pattern->text,
			       set->items->is_inside ? "a place inside a function"
						     : set->items->name,
			       as_offset);
}

static const char *select_by_address(struct function_set *set, const struct target *target,
				     const struct pattern *pattern, bool any_address)
{
	struct place place = { .is_forced = any_address };
	enum number_form form = select_parse_number(pattern->text, &place.address);

	if (form == NUMBER_OFFSET && !elf_code_address(&target->elf, place.address, &place.address))
		return any_address ? failure("%s: %s is not in executable code", target->name,
					     pattern->text)
				   : NULL;

	const char *err = functions_at(set, target, place.address, pattern->demangle);

	if (err || set->count || form == NUMBER_BARE)
		return err;
	place.form = form == NUMBER_OFFSET ? PLACE_BY_FILE_OFFSET : PLACE_BY_ADDRESS;
	return places_add(set, target, &place);
}

/* Where the +OFFSET of NAME+OFFSET starts, or NULL. */
static const char *parse_distance(const char *text, uint64_t *distance)
{
	const char *plus = strrchr(text, '+');

	if (!plus || plus == text)
		return NULL;
	if (select_parse_number(plus + 1, distance) == NUMBER_ADDRESS)
		return plus;
	*distance = strtoull(plus + 1, NULL, 10);
	return plus[1] && !plus[1 + strspn(plus + 1, "0123456789")] ? plus : NULL;
}

/* Returns the set's one function, or NULL if it has several. Old versions yield to the default. */
static const struct function *the_one_of(const struct function_set *set)
{
	const struct function *one = set->items;
	bool is_alone = true;

	for (const struct function *other = one; other < set->items + set->count; other++) {
		if (other->is_default_version > one->is_default_version) {
			one = other;
			is_alone = true;
		} else if (other->is_default_version == one->is_default_version) {
			is_alone &= other->offset == one->offset;
		}
	}
	return is_alone ? one : NULL;
}

static const char *select_by_distance(struct function_set *set, const struct target *target,
				      const struct pattern *pattern, const char *plus,
				      uint64_t distance)
{
	char *name = xasprintf("%.*s", (int)(plus - pattern->text), pattern->text);
	struct pattern whole = { .text = name,
				 .syntax = SYNTAX_FIXED,
				 .ignore_case = pattern->ignore_case,
				 .whole_name = true,
				 .demangle = pattern->demangle };
	const char *err = select_by_name(set, target, &whole);

	free(name);
	if (err || !set->count || !distance)
		return err;
	if (!the_one_of(set))
		return failure(
			"%s: %.200s: several functions have that name; -l gives their offsets, "
			"to add to and select as @0xOFFSET",
			target->name, pattern->text);

	struct function function = *the_one_of(set);

	if (function.is_resolver)
		return NULL;
	set->count = set->resolver_count = 0;
	return places_add(set, target,
			  &(struct place){ .address = function.address + distance,
					   .form = PLACE_BY_DISTANCE,
					   .function = &function });
}

static void note_mangled(const struct function_set *set)
{
	if (set->left_mangled)
		report_detail(
			"%zu names stay mangled: they are malformed or past the demangler's limits",
			set->left_mangled);
}

const char *select_next_shard(struct function_set *set, const struct target *target,
			      const struct pattern *pattern)
{
	const char *err = functions_next_shard(set, target, pattern->demangle);

	if (!set->count)
		note_mangled(set);
	return err;
}

const char *select_functions(struct function_set *set, const struct target *target,
			     const struct pattern *pattern, bool any_address)
{
	uint64_t number;
	const char *place = pattern->text && !pattern->selects_usdt ? pattern->text : "";
	enum number_form form = select_parse_number(place, &number);
	const char *err = NULL, *plus = parse_distance(place, &number);

	*set = (struct function_set){ 0 };
	if (!pattern->text)
		err = select_matching(set, target, pattern, NULL);
	else if (form <= NUMBER_BARE)
		err = select_by_name(set, target, pattern);

	bool is_by_name = set->count;

	if (!err && functions_are_none(set) && (form != NUMBER_NONE || plus)) {
		functions_free(set);
		err = plus ? select_by_distance(set, target, pattern, plus, number)
			   : select_by_address(set, target, pattern, any_address);
		if (!err && set->count && !plus)
			warn_of_offset_reading(set, target, pattern);
	}
	if (!err && functions_are_none(set))
		err = inlined_of_line(set, target, place);
	if (!err && pattern->inlined &&
	    (is_by_name || (functions_are_none(set) && !set->why_empty)))
		err = select_copies(set, target, pattern);
	if (err || (pattern->excluded && (err = exclusion_apply(set, target, pattern))))
		return err;
	places_judge_labels(set, target);
	insn_sites_finish(set, target);
	report_detail("read %s", target->whole_path);
	if (target->debug.file.path)
		report_detail("read more names from %s", target->debug.file.path);
	if (!functions_are_sharded(set))
		note_mangled(set);
	if (set->count && target->go.err && target_is_stripped(target))
		report_warning("%s: its Go functions are left out: %s", target->name,
			       target->go.err);
	return NULL;
}
