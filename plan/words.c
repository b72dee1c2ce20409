#include "plan/words.h"

#include "find/debuginfo.h"
#include "find/symbolnames.h"
#include "find/usage.h"

#define NO_SUCH_WORD "the function has fewer words as its parameters, and no convention holds here"
#define NOT_KEPT "the compiler has not kept it in a place that a probe can read here"
#define NOT_USED "the function does not use it, so calls from its own source need not pass it"
#define UNNAMED_IN_GO "Go's DWARF leaves out parameters that have no name"
#define NOT_COUNTED "DWARF does not give the size of a parameter, so its words cannot be counted"

/* What DWARF says of one word. */
struct word_location {
	bool is_located;
	struct dwarf_place place;
};

/* Where a convention has a pointer that the source does not. */
enum hidden_pointer { HIDDEN_NONE, HIDDEN_FIRST, HIDDEN_SECOND /* after Go's receiver */ };

struct word_search {
	struct debuginfo *debuginfo;
	const struct point *point;
	const struct elf *elf;
	enum convention convention;
	enum passing_dialect dialect;
	unsigned count;
	struct dwarf_site site;
	struct dwarf_function function;
	struct dwarf_signature signature;

	/* The first convention that no location contradicts; or else the usual one. */
	struct passing call;
	struct word_location locations[PASSING_MAX_WORDS];
	bool fits;
	unsigned proven_guesses;
	bool is_disputed[PASSING_MAX_WORDS]; /* by another that fits as well */
};

static bool is_go_generic(const struct word_search *search)
{
	return search->dialect == PASSING_GO &&
	       name_argument_doubt(search->point->label->symbol, true);
}

static void pass_parameters(const struct word_search *search, struct passing *call,
			    const char *registers, enum hidden_pointer hidden)
{
	const struct dwarf_signature *signature = &search->signature;

	passing_start(call, search->elf, search->convention, search->dialect, registers);
	if (hidden == HIDDEN_FIRST)
		passing_add_hidden(call);
	for (int i = 0; i < (int)signature->count; i++) {
		const struct dwarf_parameter *parameter = &signature->parameters[i];

		if (parameter->is_hidden)
			passing_add_hidden(call);
		else if (!parameter->is_result)
			passing_add(call, parameter->layout, i);
		if (hidden == HIDDEN_SECOND && !i)
			passing_add_hidden(call);
	}
}

/* Go's DWARF may leave out parameters that have no name, but its table has the size of all. */
static bool has_size_of_table(const struct word_search *search, const struct passing *call)
{
	const struct dwarf_signature *signature = &search->signature;
	uint64_t word = search->elf->word_size;
	struct go_function function;
	struct passing results;

	passing_start(&results, search->elf, search->convention, PASSING_GO,
		      passing_registers(search->elf, search->convention, 0));
	for (unsigned i = 0; i < signature->count; i++)
		if (signature->parameters[i].is_result)
			passing_add(&results, signature->parameters[i].layout, -1);
	return go_table_function_at(&search->point->target->go, search->point->label->address,
				    &function) &&
	       (function.argument_size + word - 1) / word * word == passing_go_size(call, &results);
}

static void locate_words(const struct word_search *search, const struct passing *call,
			 struct word_location *locations)
{
	for (unsigned i = 0; i < call->count; i++) {
		const struct passed_word *word = &call->words[i];

		locations[i].is_located =
			word->parameter >= 0 &&
			!dwarf_parameter_word(search->debuginfo->dwarf, &search->site,
					      &search->signature.parameters[word->parameter], word,
					      &locations[i].place);
	}
}

/* Whether a call could have put it there: in a register, or on the stack. */
static bool is_passed_place(const struct word_search *search, const struct dwarf_place *place)
{
	return place->base == DWARF_REGISTER &&
	       (!place->depth ||
		(place->depth == 1 && place->number == passing_stack_pointer(search->elf)));
}

static bool is_at(const struct passed_word *word, const struct dwarf_place *place)
{
	return word->is_on_stack == (place->depth == 1) &&
	       word->place == (place->depth ? (uint64_t)place->offsets[0] : place->number);
}

static void note_disputes(struct word_search *search, const struct passing *other)
{
	for (unsigned i = 0; i < search->count; i++) {
		const struct passed_word *own = &search->call.words[i];

		search->is_disputed[i] |= own->is_on_stack != other->words[i].is_on_stack ||
					  own->place != other->words[i].place;
	}
}

static void try_convention(struct word_search *search, const char *registers,
			   enum hidden_pointer hidden)
{
	struct word_location locations[PASSING_MAX_WORDS];
	unsigned proven_guesses = 0;
	struct passing call;

	pass_parameters(search, &call, registers, hidden);
	if (search->dialect == PASSING_GO && !has_size_of_table(search, &call))
		return;
	passing_extend(&call, search->count);
	locate_words(search, &call, locations);
	for (unsigned i = 0; i < call.count; i++) {
		if (!locations[i].is_located || !is_passed_place(search, &locations[i].place))
			continue;
		if (!is_at(&call.words[i], &locations[i].place))
			return;
		proven_guesses = call.words[i].guesses;
	}
	if (search->fits) {
		note_disputes(search, &call);
		return;
	}
	search->fits = true;
	search->call = call;
	search->proven_guesses = proven_guesses;
	memcpy(search->locations, locations, call.count * sizeof(*locations));
}

/* A compiler that sees all calls of a function may change how they are made. */
static bool is_private(const struct word_search *search)
{
	return search->point->label->binding == STB_LOCAL && search->function.is_optimised;
}

static void count_words(struct word_search *search)
{
	search->fits = false;
	pass_parameters(search, &search->call,
			passing_registers(search->elf, search->convention, 0), HIDDEN_NONE);
	passing_extend(&search->call, search->count);
	locate_words(search, &search->call, search->locations);
}

static void find_convention(struct word_search *search)
{
	const char *registers = passing_registers(search->elf, search->convention, 0);

	passing_start(&search->call, search->elf, search->convention, search->dialect, registers);

	enum result_pointer pointer =
		passing_result_pointer(&search->call, search->signature.result);

	for (unsigned i = 1; registers; i++) {
		if (pointer != RESULT_POINTER_YES)
			try_convention(search, registers, HIDDEN_NONE);
		if (pointer != RESULT_POINTER_NO || is_go_generic(search))
			try_convention(search, registers, HIDDEN_FIRST);
		if (is_go_generic(search) && search->signature.count)
			try_convention(search, registers, HIDDEN_SECOND);
		/* The usual registers need no proof, unless the compiler had the choice. */
		if (search->fits && i == 1 && !is_private(search))
			break;
		registers = passing_registers(search->elf, search->convention, i);
	}
	if (search->fits)
		return;
	count_words(search);
	/* ms_abi has slots in the caller's frame, which the prologue may have yet to fill. */
	for (unsigned i = 0; !search->function.is_optimised && i < search->call.count; i++)
		if (search->locations[i].place.depth && !search->call.words[i].is_on_stack)
			search->locations[i].is_located = false;
}

static bool is_by_llvm(const struct word_search *search)
{
	return search->function.compiler == DWARF_BY_CLANG ||
	       search->function.compiler == DWARF_BY_RUSTC;
}

static bool are_all_located(const struct word_search *search)
{
	for (unsigned i = 0; i < search->call.count && search->call.words[i].parameter >= 0; i++)
		if (!search->locations[i].is_located ||
		    !is_passed_place(search, &search->locations[i].place))
			return false;
	return true;
}

/* gcc renames a function when it drops or splits a parameter, and LLVM does not. */
static bool may_be_reshaped(const struct word_search *search)
{
	return search->function.is_reshaped || (is_by_llvm(search) && is_private(search));
}

static bool keeps_convention(const struct word_search *search)
{
	const struct function *label = search->point->label;

	if (!search->fits)
		return false;
	if (search->dialect == PASSING_GO || are_all_located(search))
		return true;
	if (search->function.has_convention || name_argument_doubt(label->symbol, false))
		return false;
	return !may_be_reshaped(search) ||
	       usage_takes_address(&search->point->file->usage, label->address);
}

static void take_place(const struct word_search *search, struct word_place *item,
		       const struct passed_word *word, const struct dwarf_place *place,
		       bool is_entry)
{
	/* Go packs narrow values, so a whole slot would have a neighbour in it. */
	bool is_packed = search->dialect == PASSING_GO && place->depth &&
			 word->size < search->elf->word_size;

	item->place = *place;
	item->size = word->size;
	if (is_entry && is_passed_place(search, place) && !is_packed)
		item->plain_number = passing_plain_number(
			search->elf, search->convention, place->depth,
			place->depth ? (uint64_t)place->offsets[0] : place->number);
}

static struct dwarf_place passed_place(const struct word_search *search,
				       const struct passed_word *word)
{
	if (!word->is_on_stack)
		return (struct dwarf_place){ word->place, .base = DWARF_REGISTER };
	return (struct dwarf_place){ passing_stack_pointer(search->elf), 1, DWARF_REGISTER,
				     .offsets = { (int32_t)word->place } };
}

/* For a parameter that a function never uses, LLVM has the calls beside it pass anything. */
static bool may_be_left_out(const struct word_search *search, const struct passed_word *word)
{
	return is_by_llvm(search) && search->function.is_optimised && word->parameter >= 0 &&
	       !search->signature.parameters[word->parameter].has_location;
}

static void place_word(const struct word_search *search, unsigned index, bool is_entry, bool holds,
		       struct word_place *item)
{
	const struct passed_word *word = &search->call.words[index];
	const struct word_location *location = &search->locations[index];
	bool is_proven = search->fits && word->guesses <= search->proven_guesses;

	*item = (struct word_place){ 0 };
	if (word->is_number_guessed && !is_proven) {
		item->lack = NOT_COUNTED;
	} else if (holds && is_proven && !search->is_disputed[index]) {
		struct dwarf_place place = passed_place(search, word);

		take_place(search, item, word, &place, is_entry);
		if (may_be_left_out(search, word) && !search->function.lists_calls)
			item->doubt = NOT_USED;
		else if (may_be_left_out(search, word) &&
			 dwarf_is_called_in_unit(search->debuginfo->dwarf, &search->site))
			item->lack = NOT_USED;
		else if (word->parameter >= 0)
			item->passed = (struct dwarf_passed_word){
				search->signature.parameters[word->parameter].origin, *word
			};
	} else if (location->is_located) {
		take_place(search, item, word, &location->place, is_entry);
	} else {
		item->lack = word->parameter < 0 ? NO_SUCH_WORD : NOT_KEPT;
	}
}

/* Reads the function's signature. Returns false if the site has no DWARF with types. */
static bool describe(struct word_search *search)
{
	struct dwarf *dwarf = search->debuginfo->dwarf;
	const char *cause = dwarf_function(dwarf, &search->site, &search->function);

	if (!cause && search->function.is_typed)
		cause = dwarf_signature(dwarf, &search->site, &search->signature);
	if (cause)
		debuginfo_warn(search->debuginfo, search->point->target, cause);
	if (search->function.compiler == DWARF_BY_GO)
		search->dialect = PASSING_GO;
	/* Only a function that C can call has a plain name. */
	else if (search->function.compiler == DWARF_BY_RUSTC && search->site.function &&
		 *search->site.function == '_')
		search->dialect = PASSING_RUST;
	return !cause && search->function.is_typed;
}

static bool describe_own_instruction(struct word_search *search)
{
	const struct point *point = search->point;
	const char *cause =
		dwarf_site_at(search->debuginfo->dwarf, point_entry_address(point), &search->site);

	if (cause)
		debuginfo_warn(search->debuginfo, point->target, cause);
	return !cause && describe(search);
}

static void forget_convention(struct word_search *search)
{
	search->fits = false;
	memset(search->is_disputed, 0, sizeof(search->is_disputed));
}

/* A Go function's parameters are known to be complete only where it has an out-of-line copy. */
static bool describe_go_host(struct word_search *search)
{
	if (!point_is_entry(search->point) || search->point->convention != search->convention ||
	    !describe_own_instruction(search))
		return false;
	find_convention(search);
	return search->fits;
}

static const char *describe_insn_site(struct word_search *search, const struct insn_site *insn_site,
				      bool *is_described)
{
	bool has_all = search->convention == CONVENTION_C ||
		       (insn_site->kind == INSN_SITE_INLINED && describe_go_host(search));

	forget_convention(search);
	search->site = insn_site->scope;
	*is_described = (search->convention != CONVENTION_C && has_all) || describe(search);
	return has_all ? NULL : UNNAMED_IN_GO;
}

static void place_plainly(struct words *words, const struct word_search *search,
			  const struct insn_site *insn_site)
{
	for (unsigned i = 0; i < search->count; i++) {
		words->items[i] = (struct word_place){ .plain_number = i + 1 };
		if (insn_site && insn_site->kind == INSN_SITE_INLINED)
			words->items[i].lack = "DWARF has no types for this inlined copy";
	}
}

void words_place(struct words *words, unsigned count, const struct point *point,
		 const struct insn_site *insn_site)
{
	struct word_search search = { .debuginfo = &point->file->set->debuginfo,
				      .point = point,
				      .elf = &point->target->elf,
				      .count = count };
	uint64_t address = insn_site ? insn_site->function.address : point->label->address;
	bool is_entry = !insn_site && point_is_entry(point);
	const char *doubt = NULL;

	search.convention = go_table_convention(&point->target->go, address);
	if (search.convention != CONVENTION_C && !is_entry)
		search.convention = point->target->go.convention;
	words->is_described = false;
	if (passing_registers(search.elf, search.convention, 0) &&
	    !debuginfo_open_if_any(search.debuginfo, point->target)) {
		if (insn_site)
			doubt = describe_insn_site(&search, insn_site, &words->is_described);
		else
			words->is_described = describe_own_instruction(&search);
	}
	/* A label inside a function need not be called as that is. */
	if (words->is_described && is_entry)
		words->is_described = search.function.is_entry;
	is_entry = !insn_site && search.function.is_entry;
	if (words->is_described && is_entry)
		find_convention(&search);
	else if (words->is_described)
		count_words(&search);
	/* Go keeps to its convention, so if none fits, DWARF has left out a parameter. */
	if (search.dialect == PASSING_GO && is_entry && !search.fits)
		words->is_described = false;
	if (!words->is_described) {
		place_plainly(words, &search, insn_site);
		return;
	}

	if (!insn_site && !is_entry && search.dialect == PASSING_GO)
		doubt = UNNAMED_IN_GO;

	bool holds = is_entry && keeps_convention(&search);

	for (unsigned i = 0; i < count; i++) {
		place_word(&search, i, is_entry, holds, &words->items[i]);
		if (doubt)
			words->items[i].doubt = doubt;
	}
}

void words_passed(struct dwarf_passed *passed, const struct point *point)
{
	struct words words = { 0 };

	words_place(&words, PASSING_MAX_WORDS, point, NULL);
	passed->count = 0;
	for (unsigned i = 0; i < PASSING_MAX_WORDS; i++)
		if (words.items[i].passed.origin && !words.items[i].doubt)
			passed->items[passed->count++] = words.items[i].passed;
}
