#include "dwarf/signature.h"

#include <errno.h>
#include <stdlib.h>

#include "dwarf/location.h"
#include "dwarf/types.h"
#include "support/strview.h"

enum { DW_LANG_Go = 0x16, DW_LANG_Rust = 0x1c, DW_LANG_Mips_Assembler = 0x8001 };
enum { DW_CC_normal = 1, DW_CC_nocall = 3 };
enum { MAX_LOCAL_ENTRY = 64 /* bytes past ppc64's global one */ };

/*
 * Reads the next parameter below a function's entry, with all it inherits. Go's results come too.
 * Gives the position that is the same in all copies of the function, or 0 at the end.
 */
static uint64_t next_parameter(struct debug_entry *walk, struct debug_entry *parameter)
{
	while (entry_next(walk, walk->tag == DW_TAG_GNU_formal_parameter_pack)) {
		if (walk->tag != DW_TAG_formal_parameter)
			continue;
		*parameter = *walk;
		return entry_inherit(parameter);
	}
	return 0;
}

static const char *producer_of(const struct debug_entry *entry)
{
	struct debug_entry top;

	entry_read_top(entry->next.unit, &top);

	const char *producer = entry_string(&top, ATTR_PRODUCER);

	return producer ? producer : "";
}

bool signature_producer_has(const struct debug_entry *entry, const char *text)
{
	return strstr(producer_of(entry), text);
}

enum dwarf_compiler signature_compiler(const struct debug_entry *entry)
{
	struct debug_entry top;

	entry_read_top(entry->next.unit, &top);

	const char *producer = entry_string(&top, ATTR_PRODUCER);

	if (top.values[ATTR_LANGUAGE] == DW_LANG_Go && producer && has_prefix(producer, "Go "))
		return DWARF_BY_GO;
	if (top.values[ATTR_LANGUAGE] == DW_LANG_Rust)
		return DWARF_BY_RUSTC;
	if (!producer || top.values[ATTR_LANGUAGE] == DW_LANG_Mips_Assembler)
		return DWARF_BY_OTHER;
	if (has_prefix(producer, "GNU C") || has_prefix(producer, "GNU GIMPLE"))
		return DWARF_BY_GCC;
	return strstr(producer, "clang") ? DWARF_BY_CLANG : DWARF_BY_OTHER;
}

/* Without any, a function that seems to take and return nothing may do both. */
static bool unit_has_types(struct unit *unit)
{
	struct debug_entry entry;

	if (unit->is_searched_for_types)
		return unit->has_types;
	unit->is_searched_for_types = true;
	entry_read_top(unit, &entry);
	while (!unit->has_types && entry_next(&entry, true))
		unit->has_types = entry.classes[ATTR_TYPE] || entry.classes[ATTR_IS_PROTOTYPED];
	return unit->has_types;
}

static void classify_result(const struct debug_entry *typed, struct dwarf_function *function)
{
	struct debug_entry type, underlying;

	type_of(typed, &type);
	type_of(&type, &underlying);

	uint64_t size = type_size(&type);
	uint64_t encoding =
		(type.classes[ATTR_ENCODING] ? &type : &underlying)->values[ATTR_ENCODING];
	bool is_number = type.tag == DW_TAG_base_type || type.tag == DW_TAG_enumeration_type;

	function->result = DWARF_RETURNS_OTHER;
	if (type.tag == DW_TAG_unspecified_type)
		function->result = DWARF_RETURNS_UNKNOWN;
	else if (!type.tag || (type.tag == DW_TAG_base_type && !size)) /* Rust's () and ! */
		function->result = DWARF_RETURNS_NOTHING;
	else if (!size || size > 8 || size & (size - 1))
		return;
	else if (type_is_pointer_or_reference(&type) || type.tag == DW_TAG_subroutine_type)
		function->result = DWARF_RETURNS_POINTER;
	else if (is_number && (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char))
		function->result = DWARF_RETURNS_SIGNED;
	else if (is_number && encoding != DW_ATE_float && encoding != DW_ATE_complex_float)
		function->result = DWARF_RETURNS_UNSIGNED;
	if (function->result >= DWARF_RETURNS_UNSIGNED)
		function->result_size = (uint8_t)size;
}

/* Go lists results as parameters; but release 1.17 leaves out those that stay in registers. */
static void find_go_result(const struct debug_entry *scope, struct dwarf_function *function)
{
	struct debug_entry walk = *scope, parameter;

	if (signature_producer_has(scope, " go1.17"))
		return;
	while (next_parameter(&walk, &parameter)) {
		if (parameter.values[ATTR_IS_RESULT]) {
			classify_result(&parameter, function);
			return;
		}
	}
	function->result = DWARF_RETURNS_NOTHING;
}

/* Code that is not optimised gives each parameter one place in its frame. */
static bool seems_optimised(const struct debug_entry *scope, enum dwarf_compiler compiler)
{
	struct debug_entry walk = *scope, parameter;
	bool has_parameters = false;

	if (compiler == DWARF_BY_CLANG && scope->classes[ATTR_LISTS_CALLS])
		return true;
	while (next_parameter(&walk, &parameter)) {
		struct debug_cursor location = { parameter.next.unit,
						 parameter.values[ATTR_LOCATION] };

		/* What rustc passes by its address gets a list at any level. */
		if (compiler == DWARF_BY_RUSTC && parameter.classes[ATTR_LOCATION] &&
		    layout_of(&parameter, compiler)->size > parameter.next.unit->address_size &&
		    parameter.classes[ATTR_LOCATION] != CLASS_BLOCK)
			continue;
		if (parameter.classes[ATTR_LOCATION] != CLASS_BLOCK ||
		    !parameter.block_sizes[ATTR_LOCATION] || cursor_byte(&location) != DW_OP_fbreg)
			return true;
		has_parameters = true;
	}
	return !has_parameters && compiler != DWARF_BY_CLANG;
}

static bool hides_reshaping(const struct debug_entry *scope, enum dwarf_compiler compiler)
{
	enum { FIRST_CLANG = 15, FIRST_RUSTC = 65 };
	const char *prefix = compiler == DWARF_BY_RUSTC ? "rustc version 1." : "clang version ";
	const char *version = strstr(producer_of(scope), prefix);

	if (compiler != DWARF_BY_CLANG && compiler != DWARF_BY_RUSTC)
		return false;
	return !version || strtoul(version + strlen(prefix), NULL, 10) <
				   (compiler == DWARF_BY_RUSTC ? FIRST_RUSTC : FIRST_CLANG);
}

static bool is_entry(const struct dwarf *dwarf, const struct dwarf_site *site,
		     const struct debug_entry *code)
{
	if (site->is_inlined)
		return false;
	if (dwarf->arch->local_entry_of_symbol)
		return site->address - ranges_entry(code) <= MAX_LOCAL_ENTRY;
	return !site->sees_locals;
}

const char *dwarf_function(struct dwarf *dwarf, const struct dwarf_site *site,
			   struct dwarf_function *function)
{
	struct debug_entry code, scope, origin;

	dwarf_begin(dwarf);
	*function = (struct dwarf_function){ 0 };
	function_at(dwarf, site->address, &code);
	if (!site->scope || code.is_folded)
		return dwarf_end(dwarf);
	entry_read(dwarf, entry_read_inherited(dwarf, site->scope, &scope), &origin);
	function->compiler = signature_compiler(&scope);
	function->is_typed = function->compiler != DWARF_BY_OTHER &&
			     (scope.classes[ATTR_TYPE] || unit_has_types(origin.next.unit));
	if (!function->is_typed)
		return dwarf_end(dwarf);
	function->is_entry = is_entry(dwarf, site, &code);
	function->is_optimised = seems_optimised(&scope, function->compiler);
	function->is_reshaped = scope.values[ATTR_CONVENTION] == DW_CC_nocall;
	function->hides_reshaping = hides_reshaping(&scope, function->compiler);
	function->lists_calls = scope.classes[ATTR_LISTS_CALLS];
	function->has_convention =
		scope.values[ATTR_CONVENTION] > DW_CC_normal && !function->is_reshaped;
	if (function->compiler == DWARF_BY_GO)
		find_go_result(&scope, function);
	else
		classify_result(&scope, function);
	return dwarf_end(dwarf);
}

bool dwarf_is_called_in_unit(struct dwarf *dwarf, const struct dwarf_site *site)
{
	struct debug_entry entry;

	dwarf_begin(dwarf);

	uint64_t origin = entry_read_inherited(dwarf, site->scope, &entry);
	struct unit *unit = entry.next.unit;

	for (entry_read_top(unit, &entry);
	     !unit->is_searched_for_calls && entry_next(&entry, true);)
		if (entry.tag == DW_TAG_call_site || entry.tag == DW_TAG_GNU_call_site)
			number_table_set(&dwarf->by_number, entry.values[ATTR_ORIGIN], BY_CALLEE,
					 unit);
	unit->is_searched_for_calls = true;
	return dwarf_end(dwarf) || number_table_get(&dwarf->by_number, site->scope, BY_CALLEE) ||
	       number_table_get(&dwarf->by_number, origin, BY_CALLEE);
}

/* Leaves the entry empty if the site's function has lost it. */
static void find_parameter(struct dwarf *dwarf, const struct dwarf_site *site, uint64_t origin,
			   struct debug_entry *parameter)
{
	struct debug_entry walk;
	uint64_t found;

	entry_read(dwarf, site->scope, &walk);
	while ((found = next_parameter(&walk, parameter)) && found != origin)
		continue;
	if (!found)
		entry_read(dwarf, 0, parameter);
}

const char *dwarf_signature(struct dwarf *dwarf, const struct dwarf_site *site,
			    struct dwarf_signature *signature)
{
	struct debug_entry scope, walk, declared, own;

	dwarf_begin(dwarf);

	uint64_t origin = entry_read_inherited(dwarf, site->scope, &scope);
	enum dwarf_compiler compiler = signature_compiler(&scope);

	signature->result = layout_of(&scope, compiler);
	signature->count = 0;
	/* The abstract origin has all that a copy has lost, but Go's lacks more than the copy. */
	entry_read(dwarf, compiler == DWARF_BY_GO && !site->is_inlined ? site->scope : origin,
		   &walk);
	while ((origin = next_parameter(&walk, &declared))) {
		if (signature->count == DWARF_MAX_PARAMETERS) {
			dwarf_refuse(dwarf, EINVAL, "a function has too many parameters");
			break;
		}
		find_parameter(dwarf, site, origin, &own);

		struct dwarf_parameter parameter = {
			.layout = layout_of(&declared, compiler),
			.origin = origin,
			.is_hidden = signature->count && declared.values[ATTR_IS_ARTIFICIAL],
			.is_result = declared.values[ATTR_IS_RESULT],
			.has_location = own.classes[ATTR_LOCATION],
		};

		/* gcc declares those of all variants of a constructor, such as __in_chrg. */
		if (!parameter.is_hidden || parameter.has_location)
			signature->parameters[signature->count++] = parameter;
	}
	return dwarf_end(dwarf);
}

const char *dwarf_parameter_word(struct dwarf *dwarf, const struct dwarf_site *site,
				 const struct dwarf_parameter *parameter,
				 const struct passed_word *word, struct dwarf_place *place)
{
	struct dwarf_computation computation = { 0 };
	struct object object;

	dwarf_begin(dwarf);
	object_start(&object, dwarf, site, &computation);
	find_parameter(dwarf, site, parameter->origin, &object.variable);
	object.offset = word->offset;

	bool is_in_memory = object_read(&object, word->size);

	/* A bool's mask changes nothing in a word that a call passes. */
	unsigned bits = object_simplify(&object, word->size);

	*place = object.term.place;
	if (object.offset || object.term.is_computed || place->addend ||
	    (bits != 8U * word->size && (bits != 1 || word->size != 1)) ||
	    (word->is_address &&
	     (!is_in_memory || !place->depth || place->offsets[--place->depth])))
		object_refuse(&object, NOT_IN_MEMORY);
	return dwarf_end(dwarf);
}
