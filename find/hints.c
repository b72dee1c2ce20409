#include "find/hints.h"

#include <stdlib.h>

#include "find/insn_site.h"
#include "find/select.h"
#include "find/spelling.h"
#include "find/symbolnames.h"
#include "locate/plugins.h"
#include "support/memory.h"
#include "support/report.h"
#include "support/strview.h"

/* A guess returns a cure, which lasts until the next failure(), or NULL. */
typedef const char *guess(const struct target *target, const struct pattern *typed);

static bool selects_any(const struct target *target, struct pattern pattern)
{
	struct function_set set = { 0 };
	bool found = !select_by_name(&set, target, &pattern) && !functions_are_none(&set);

	functions_free(&set);
	return found;
}

static const char *try_readings(const struct target *target, const struct pattern *typed,
				bool adds_ignore_case)
{
	static const struct {
		enum pattern_syntax syntax;
		const char *telltale, *option;
	} readings[] = {
		{ SYNTAX_BASIC, "", "" },
		{ SYNTAX_EXTENDED, "|+?({", "E" },
		{ SYNTAX_FIXED, "*[$(+", "F" },
	};

	for (size_t i = 0; i < COUNT_OF(readings); i++) {
		struct pattern retry = *typed;

		if (i && (typed->syntax == readings[i].syntax ||
			  !strpbrk(typed->text, readings[i].telltale)))
			continue;
		retry.syntax = i ? readings[i].syntax : typed->syntax;
		retry.ignore_case |= adds_ignore_case;
		for (int adds_demangle = !i && !adds_ignore_case; adds_demangle <= !typed->demangle;
		     adds_demangle++) {
			retry.demangle = typed->demangle || adds_demangle;
			if (selects_any(target, retry))
				return failure("try -%s%s%s", adds_demangle ? "D" : "",
					       readings[i].option, adds_ignore_case ? "i" : "");
		}
	}
	return NULL;
}

static const char *guess_option(const struct target *target, const struct pattern *typed)
{
	return try_readings(target, typed, false);
}

static const char *guess_case(const struct target *target, const struct pattern *typed)
{
	return typed->ignore_case ? NULL : try_readings(target, typed, true);
}

/* Quotes text that the user is to paste into a shell. The caller frees the result. */
static char *shell_quoted(const char *text)
{
	char *quoted = xcalloc(strlen(text) + 1, 4), *end = quoted;

	*end++ = '\'';
	for (; *text; text++) {
		if (*text == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *text;
	}
	*end = '\'';
	return quoted;
}

static const char *guess_glob(const struct target *target, const struct pattern *typed)
{
	if (!strpbrk(typed->text, "*?") || typed->syntax == SYNTAX_FIXED)
		return NULL;

	char *regexp = xcalloc(strlen(typed->text) + 1, 2), *end = regexp;
	struct pattern retry = *typed;
	const char *cure = NULL;

	for (const char *at = typed->text; *at; at++) {
		if (*at == '*' || *at == '?')
			*end++ = '.';
		if (*at != '?')
			*end++ = *at;
	}
	retry.text = regexp;
	for (int adds_demangle = 0; !cure && adds_demangle <= !typed->demangle; adds_demangle++) {
		char *quoted = shell_quoted(regexp);

		retry.demangle = typed->demangle || adds_demangle;
		if (selects_any(target, retry))
			cure = failure("it is read as a regexp, not as a glob; try %s%.400s",
				       adds_demangle ? "-D and " : "", quoted);
		free(quoted);
	}
	free(regexp);
	return cure;
}

/* Returns the qualified name of the first function that fits, for the caller to free; or NULL. */
static char *first_spelled_so(const struct function_set *set, const char *typed, bool *has_more)
{
	struct demangled buffer;
	char *first = NULL;

	for (size_t i = 0; i < set->count && !*has_more; i++) {
		const char *name =
			name_qualified(set->items[i].symbol, set->items[i].name, &buffer);

		if (!spelling_fits(typed, name))
			continue;
		if (first)
			*has_more = strcmp(name, first) != 0;
		else
			first = xstrdup(name);
	}
	return first;
}

static const char *guess_spelling(const struct target *target, const struct pattern *typed)
{
	enum { MAX_SHOWN = 400 };
	struct strview last = spelling_last(typed->text);

	/* Text with one of these bytes is meant as a regexp, and not as a name. */
	if (typed->selects_usdt || !last.length || strpbrk(typed->text, "\\|+?{\n"))
		return NULL;

	char *own_name = xasprintf("%.*s", (int)last.length, last.start), *name = NULL;
	struct pattern retry = { .text = own_name, .syntax = SYNTAX_FIXED, .demangle = true };
	struct function_set set = { 0 };
	const char *cure = NULL;
	bool has_more = false;

	if (!select_by_name(&set, target, &retry))
		name = first_spelled_so(&set, typed->text, &has_more);
	retry.text = name;
	retry.whole_name = true;
	if (name && strlen(name) <= MAX_SHOWN && selects_any(target, retry)) {
		char *quoted = shell_quoted(name);

		cure = failure("the file spells it otherwise; try -DFx %s%s%s", quoted,
			       has_more ? ", or list the others by -lD with " : "",
			       has_more ? own_name : "");
		free(quoted);
	}
	functions_free(&set);
	free(own_name);
	free(name);
	return cure;
}

static const char *guess_substring(const struct target *target, const struct pattern *typed)
{
	struct pattern retry = *typed;
	struct function_set set = { 0 };
	const char *cure = NULL;

	retry.whole_name = false;
	if (typed->whole_name && !select_by_name(&set, target, &retry) && !functions_are_none(&set))
		cure = failure("without -x it matches %.200s%s",
			       set.count ? set.items->name : set.insn_sites->function.name,
			       set.count + set.insn_site_count > 1 ? " and more" : "");
	functions_free(&set);
	return cure;
}

static const char *guess_marker(const struct target *target, const struct pattern *typed)
{
	struct pattern retry = *typed;

	retry.selects_usdt = !typed->selects_usdt;
	if (!selects_any(target, retry))
		return NULL;
	return retry.selects_usdt ? "it is a marker; try -U" : "it is a function; leave out -U";
}

static bool import_matches(const char *symbol, void *context)
{
	struct matcher *matcher = context;
	struct name name = { .symbol = symbol, .shown = symbol };
	struct demangled buffer;

	/* A pattern such as 'name@' is to match an import too, whatever its version. */
	if (matcher->sees_versions)
		name.version = "";
	if (!matcher_may_match(matcher, symbol, strlen(symbol), NULL))
		return false;
	if (matcher->pattern.demangle)
		name.shown = name_shown(symbol, NAME_MENTION_COST, &buffer);
	return matcher_match(matcher, &name) != MATCH_NONE;
}

static bool selects_an_import(const struct target *target, const struct pattern *pattern)
{
	struct matcher matcher;
	bool found = !matcher_compile(&matcher, pattern) &&
		     target_imports(target, import_matches, &matcher);

	matcher_free(&matcher);
	return found;
}

static const char *ask_one(const struct found_file *found, const struct pattern *typed, guess *ask)
{
	struct target target;
	const char *cure = target_open_found(&target, found, NULL) ? NULL : ask(&target, typed);

	target_close(&target);
	return cure;
}

static const char *ask_each(const struct file_list *list, const struct pattern *typed, guess *ask)
{
	const char *cure = NULL;

	for (size_t i = 0; !cure && i < list->count; i++)
		cure = ask_one(&list->items[i], typed, ask);
	return cure;
}

static const char *name_if_it_selects(const struct target *target, const struct pattern *pattern)
{
	if (!selects_any(target, *pattern))
		return NULL;
	return failure("it is in %s (%s)", target->name, target->whole_path);
}

/* Some library has a name that holds any short word, so only a whole name or an import counts. */
static const char *guess_library(const struct target *target, const struct pattern *typed)
{
	bool is_import = !typed->selects_usdt && selects_an_import(target, typed);
	struct pattern whole = *typed;
	struct file_list beside;

	whole.whole_name = true;
	file_list_beside(&beside, &target->found);

	const char *cure = ask_each(&beside, &whole, name_if_it_selects);

	if (!cure && is_import)
		cure = ask_each(&beside, typed, name_if_it_selects);
	file_list_free(&beside);
	if (!is_import)
		return cure;
	return failure("it is imported from a library%s%s", cure ? ": " : " that was not found",
		       cure ? cure : "");
}

static const char *guess_number(const struct target *target, const struct pattern *typed)
{
	AUTOFREE char *as_offset = select_number_as_offset(target, typed);

	return as_offset ? failure("as a file offset it is %s", as_offset) : NULL;
}

static const char *guess_stripped(const struct target *target, const struct pattern *typed)
{
	if (typed->selects_usdt || !target_is_stripped(target))
		return NULL;
	if (target->go.err)
		return failure("it is a stripped Go program, and %s", target->go.err);

	AUTOFREE char *id = debug_file_build_id(&target->elf);

	return failure("the file is stripped; install its debug file, or give one with -S%s%s",
		       id ? ", or get one by: debuginfod-find debuginfo " : "", id ? id : "");
}

static bool leaves_copies_out(const struct pattern *pattern)
{
	return pattern->inlined == INLINED_NOTED && pattern->whole_name;
}

/* DWARF is slow to read, so the other guesses go without it. */
static const char *guess_inlined(const struct target *target, const struct pattern *typed)
{
	struct pattern retry = *typed;

	retry.selects_inlined = retry.demangle = true;
	if (typed->selects_usdt || !selects_any(target, retry))
		return NULL;
	if (leaves_copies_out(typed))
		return "it exists only inlined, and --no-inlined, -r, a register or bytes:retval leaves copies out";
	retry.demangle = false;
	return typed->demangle || selects_any(target, retry) ? "it exists only inlined; try -a"
							     : "it exists only inlined; try -aD";
}

static bool is_loading_call(const char *symbol, void *context)
{
	(void)context;
	return wordlist_has("dlopen dlmopen android_dlopen_ext", strview_of(symbol));
}

static const char *name_if_it_loads(const struct target *target, const struct pattern *typed)
{
	(void)typed;
	return target_imports(target, is_loading_call, NULL) ? failure("%s", target->name) : NULL;
}

/* As for guess_library(), only a whole name counts. */
static const char *guess_plugin(const struct matches *matches, const struct found_file *host)
{
	struct pattern whole = matches->pattern;
	struct load_order order;
	const char *cure = NULL;

	/* The loader's search is known only below our own root. */
	if (*host->root || !ask_one(host, &whole, name_if_it_loads))
		return NULL;
	whole.whole_name = true;
	plugins_list(&order, host->path, matches->scope.command);
	for (size_t i = 1; !cure && i < order.count; i++) {
		struct found_file found;

		locate_loaded(&found, order.items[i].path, NULL);
		if (!file_list_has(&matches->list, found.path))
			cure = ask_one(&found, &whole, name_if_it_selects);
		found_file_free(&found);
	}
	loader_free(&order);
	return cure ? failure("%s, which %s may load later with dlopen; give that path as FILE",
			      cure, host->name)
		    : NULL;
}

static const char *ask_matches(const struct matches *matches, guess *ask)
{
	return matches->count ? ask(&matches->files->target, &matches->pattern)
			      : ask_each(&matches->list, &matches->pattern, ask);
}

/* Looks for a cure that leads to the very name that was typed. */
static const char *find_sure_cure(const struct matches *matches)
{
	const char *cure;

	if ((cure = ask_matches(matches, guess_option)) ||
	    (cure = ask_matches(matches, guess_marker)) ||
	    (!matches->list.is_all && (cure = ask_matches(matches, guess_library))))
		return cure;
	for (size_t i = 0; !cure && i < matches->list.count; i++)
		cure = guess_plugin(matches, &matches->list.items[i]);
	return cure;
}

/* Why the files may lack the names of some functions, for the caller to free; or NULL. */
static char *describe_stripping(const struct matches *matches)
{
	const struct file_list *list = &matches->list;
	struct name_list stripped = { 0 };

	if (matches->count) {
		const char *cure = ask_matches(matches, guess_stripped);

		return cure ? xstrdup(cure) : NULL;
	}
	for (size_t i = 0; i < list->count; i++)
		if (ask_one(&list->items[i], &matches->pattern, guess_stripped))
			name_list_add(&stripped, "%s", list->items[i].name);
	if (!stripped.count)
		return NULL;

	bool is_one = stripped.count == 1;
	AUTOFREE char *names = name_list_take(&stripped);

	return xasprintf("%s %s stripped; install %s", names, is_one ? "is" : "are",
			 is_one ? "its debug file" : "their debug files");
}

/* Looks for a cure that leads to a similar name, or to an inlined copy. */
static const char *find_likely_cure(const struct matches *matches, const char *stripping)
{
	const char *cure = NULL;

	/* A run with -x would have taken that very name. */
	if (matches->count && leaves_copies_out(&matches->pattern) &&
	    (cure = ask_matches(matches, guess_inlined)))
		return cure;
	cure = ask_matches(matches, guess_spelling);
	if (!cure)
		cure = ask_matches(matches, guess_case);
	if (!cure && ((cure = ask_matches(matches, guess_glob)) ||
		      (matches->count && (cure = ask_matches(matches, guess_number)))))
		return cure;
	if (!cure)
		cure = ask_matches(matches, guess_substring);
	/* The name that was meant may be among those that were stripped. */
	if (cure)
		return stripping ? failure("%s; but %s", cure, stripping) : cure;
	return matches->count && !leaves_copies_out(&matches->pattern)
		       ? ask_matches(matches, guess_inlined)
		       : NULL;
}

static const char *list_possible_causes(const struct matches *matches, const char *stripping)
{
	const char *causes = "it may have been inlined; -l lists the functions";

	if (matches->pattern.selects_usdt)
		causes = "-lU lists the markers";
	else if (stripping)
		causes = stripping;
	else if (matches->count && matches->files->set.debuginfo.dwarf)
		causes = "-la lists the functions and their copies";

	const char *host = ask_matches(matches, name_if_it_loads);

	if (host)
		return failure("it may be in a library that %s loads later with dlopen, which must "
			       "be given as FILE; or else %s",
			       host, causes);
	if (matches->list.is_all && matches->scope.command)
		return failure(
			"it may be in a program that %s starts, which must be given as FILE; "
			"or else %s",
			*matches->scope.command, causes);
	return failure("%s", causes);
}

static const char *likeliest_cure(struct matches *matches)
{
	AUTOFREE char *clones = name_list_take(&matches->clones);
	const char *cure;

	if (clones)
		return failure("it exists only as the clone %s, which -t and -c take with -x",
			       clones);
	if ((cure = find_sure_cure(matches)))
		return cure;

	char *stripping = describe_stripping(matches);

	if (!(cure = find_likely_cure(matches, stripping)))
		cure = list_possible_causes(matches, stripping);
	free(stripping);
	return cure;
}

static const char *explain_number(const struct matched_file *file, const struct pattern *pattern,
				  enum number_form form, uint64_t number)
{
	const struct target *target = &file->target;
	AUTOFREE char *as_offset = select_number_as_offset(target, pattern);
	const char *err = file->set.why_empty;
	bool is_code = (form == NUMBER_OFFSET ? elf_code_address
					      : elf_code_offset)(&target->elf, number, &number);

	if (!err)
		err = failure(
			"%s: no known function starts at %s%s", target->name, pattern->text,
			as_offset ? ""
			: is_code
				? "; -f probes it anyway, which corrupts the program unless an instruction starts there"
				: "; that address is not in executable code");
	return as_offset ? failure("%s; as a file offset it is %s", err, as_offset) : err;
}

const char *hints_explain(struct matches *matches, const char *file)
{
	const struct pattern *pattern = &matches->pattern;
	enum report_level level = report_level;
	uint64_t number;

	if (matches->has_excluded)
		return failure("%s: -N leaves out every match", file);
	if (!pattern->text && pattern->selects_usdt)
		return failure("%s: has no USDT markers", file);
	if (!pattern->text) {
		const char *hint =
			matches->count ? guess_stripped(&matches->files->target, pattern) : NULL;

		return failure("%s: has no named functions%s%s", file, hint ? "; " : "",
			       hint ? hint : "");
	}

	enum number_form form = select_parse_number(pattern->text, &number);

	if (form >= NUMBER_ADDRESS && !pattern->selects_usdt)
		return explain_number(matches->files, pattern, form, number);
	if (matches->count && matches->files->set.why_empty)
		return matches->files->set.why_empty;
	report_level = REPORT_QUIET;
	matches->pattern.selects_inlined = false;

	const char *cure = likeliest_cure(matches);

	report_level = level;
	return failure("%s: no %s matches '%.200s'; %s", file,
		       pattern->selects_usdt ? "marker" : "function", pattern->text, cure);
}
