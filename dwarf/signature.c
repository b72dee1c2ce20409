#include "dwarf/signature.h"

#include "dwarf/functions.h"
#include "support/prefix.h"

enum { LANGUAGE_GO = 0x16, LANGUAGE_RUST = 0x1c, LANGUAGE_ASSEMBLY = 0x8001 };
enum { CALLED_NORMALLY = 1, NOT_TO_BE_CALLED = 3 };
enum { OP_FBREG = 0x91, MAX_LOCAL_ENTRY = 64 /* bytes past ppc64's global one */ };

bool signature_next(struct debug_entry *walk, struct debug_entry *parameter)
{
	while (entry_next(walk, walk->tag == TAG_PARAMETER_PACK)) {
		if (walk->tag != TAG_PARAMETER)
			continue;
		*parameter = *walk;
		entry_inherit(parameter);
		return true;
	}
	return false;
}

enum dwarf_compiler signature_compiler(const struct debug_entry *entry)
{
	struct debug_entry top;

	entry_read_top(entry->next.unit, &top);

	const char *producer = entry_string(&top, ATTR_PRODUCER);

	if (top.values[ATTR_LANGUAGE] == LANGUAGE_GO && producer && has_prefix(producer, "Go "))
		return DWARF_BY_GO;
	if (top.values[ATTR_LANGUAGE] == LANGUAGE_RUST)
		return DWARF_BY_RUSTC;
	if (!producer || top.values[ATTR_LANGUAGE] == LANGUAGE_ASSEMBLY)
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
	bool is_number = type.tag == TAG_BASE_TYPE || type.tag == TAG_ENUMERATION;

	function->result = DWARF_RETURNS_OTHER;
	if (type.tag == TAG_UNSPECIFIED_TYPE)
		function->result = DWARF_RETURNS_UNKNOWN;
	else if (!type.tag || (type.tag == TAG_BASE_TYPE && !size)) /* Rust's () and ! */
		function->result = DWARF_RETURNS_NOTHING;
	else if (!size || size > 8 || size & (size - 1))
		return;
	else if (type_is_among(&type, POINTING_TAGS) || type.tag == TAG_FUNCTION_TYPE)
		function->result = DWARF_RETURNS_POINTER;
	else if (is_number && (encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR))
		function->result = DWARF_RETURNS_SIGNED;
	else if (is_number && encoding != ENCODING_FLOAT && encoding != ENCODING_COMPLEX)
		function->result = DWARF_RETURNS_UNSIGNED;
	if (function->result >= DWARF_RETURNS_UNSIGNED)
		function->result_size = (uint8_t)size;
}

/* Go lists results as parameters; but release 1.17 leaves out those that stay in registers. */
static void find_go_result(const struct debug_entry *scope, struct dwarf_function *function)
{
	struct debug_entry walk = *scope, parameter, top;

	entry_read_top(scope->next.unit, &top);

	const char *producer = entry_string(&top, ATTR_PRODUCER);

	if (!producer || strstr(producer, " go1.17"))
		return;
	while (signature_next(&walk, &parameter)) {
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
	while (signature_next(&walk, &parameter)) {
		struct debug_cursor location = { parameter.next.unit,
						 parameter.values[ATTR_LOCATION] };

		if (parameter.classes[ATTR_LOCATION] != CLASS_BLOCK ||
		    !(location.at >> POSITION_LENGTH_SHIFT) || cursor_byte(&location) != OP_FBREG)
			return true;
		has_parameters = true;
	}
	return !has_parameters && compiler != DWARF_BY_CLANG;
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
	function->compiler = (uint8_t)signature_compiler(&scope);
	function->is_typed = function->compiler != DWARF_BY_OTHER &&
			     (scope.classes[ATTR_TYPE] || unit_has_types(origin.next.unit));
	if (!function->is_typed)
		return dwarf_end(dwarf);
	function->is_entry = is_entry(dwarf, site, &code);
	function->is_optimised = seems_optimised(&scope, function->compiler);
	function->is_reshaped = scope.values[ATTR_CONVENTION] == NOT_TO_BE_CALLED;
	function->has_convention =
		scope.values[ATTR_CONVENTION] > CALLED_NORMALLY && !function->is_reshaped;
	if (function->compiler == DWARF_BY_GO)
		find_go_result(&scope, function);
	else
		classify_result(&scope, function);
	return dwarf_end(dwarf);
}
