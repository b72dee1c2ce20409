#include "names.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "support/report.h"
#include "support/strview.h"

/* A false alarm, as for [\1], costs only time. */
static bool has_back_reference(const struct pattern *pattern, struct strview line)
{
	for (size_t i = 0; pattern->syntax != SYNTAX_FIXED && i + 1 < line.length; i++)
		if (line.start[i] == '\\' && line.start[i + 1] >= '1' && line.start[i + 1] <= '9')
			return true;
	return false;
}

/* Returns an empty view at the end. An empty line would match everything, so it is skipped. */
static struct strview next_line(const char **text)
{
	const char *start = *text + strspn(*text, "\n");

	*text = strchrnul(start, '\n');
	return strview_between(start, *text);
}

/* Joins the pattern's lines into one regexp: all of them, or those without a back-reference. */
static char *join_lines(const struct pattern *pattern, bool takes_back_references)
{
	const char *text = pattern->text;
	char *regexp = xcalloc(strlen(text) + 1, 2), *end = regexp;

	for (struct strview line; (line = next_line(&text)).length;) {
		if (!takes_back_references && has_back_reference(pattern, line))
			continue;
		if (end > regexp)
			end = stpcpy(end, pattern->syntax == SYNTAX_EXTENDED ? "|" : "\\|");
		for (const char *at = line.start; at < text; at++) {
			if (pattern->syntax == SYNTAX_FIXED && strchr("\\.[*^$", *at))
				*end++ = '\\';
			*end++ = *at;
		}
	}
	return regexp;
}

static char *spelled_name(const struct pattern *pattern)
{
	bool is_regexp = pattern->syntax != SYNTAX_FIXED;
	const char *at = pattern->text;
	char *name = xcalloc(strlen(at) + 1, 1), *end = name;

	if (*at == ' ' || (is_regexp && *at == '^'))
		at++;
	for (; *at; at++) {
		if (!at[1] && (*at == '@' || (is_regexp && *at == '$')))
			break;
		if (is_regexp && *at == '\\' && at[1]) {
			if (strchr("<>b", *++at))
				continue;
		}
		*end++ = *at;
	}
	return name;
}

/*
 * regexec() starts over at each byte of a name, which takes quadratic time once a repetition is
 * open-ended. Anchored, it reads each byte once; but each wildcard may double its states.
 */
static char *anchored(const struct matcher *matcher, const char *regexp)
{
	enum { MAX_WILDCARDS = 12 };
	const struct literals *literals = &matcher->literals;
	const char *escape = matcher->pattern.syntax == SYNTAX_EXTENDED ? "" : "\\";

	if (!literals->is_regular || !*regexp)
		return NULL;
	if (matcher->pattern.whole_name)
		return xasprintf("^%s(%s%s)$", escape, regexp, escape);
	if (literals->has_open_repetition && literals->wildcards <= MAX_WILDCARDS && *regexp != '^')
		return xasprintf("^.*%s(%s%s)", escape, regexp, escape);
	return NULL;
}

/* glibc's regcomp() frees a block twice after some failed allocations, and then aborts. */
static void on_abort(int signal_number)
{
	(void)signal_number;
	if (errno == ENOMEM)
		out_of_memory();
}

static const char *compile(struct matcher *matcher, const char *regexp)
{
	const struct pattern *pattern = &matcher->pattern;
	char *wrapped = anchored(matcher, regexp), cause[128];

	matcher->regexps = grow(matcher->regexps, matcher->regexp_count, sizeof(regex_t));
	matcher->checks_extent = pattern->whole_name && !wrapped;

	regex_t *compiled = &matcher->regexps[matcher->regexp_count];
	int flags = (pattern->syntax == SYNTAX_EXTENDED ? REG_EXTENDED : 0) |
		    (pattern->ignore_case ? REG_ICASE : 0) |
		    (matcher->checks_extent ? 0 : REG_NOSUB);

	sigaction(SIGABRT, &(struct sigaction){ .sa_handler = on_abort }, NULL);

	int error = regcomp(compiled, wrapped ? wrapped : regexp, flags);

	if (error == REG_ESPACE)
		out_of_memory();
	free(wrapped);
	matcher->regexp_count += !error;
	if (!error)
		return NULL;
	regerror(error, compiled, cause, sizeof(cause));
	return failure("%s; -F takes it as a fixed string", cause);
}

/* A line numbers its groups from 1, so one that refers back to them is a regexp of its own. */
static const char *compile_lines(struct matcher *matcher)
{
	const struct pattern *pattern = &matcher->pattern;
	const char *text = pattern->text, *cause = NULL;

	for (struct strview line; !cause && (line = next_line(&text)).length;) {
		if (!has_back_reference(pattern, line))
			continue;

		char *alone = xasprintf("%.*s", (int)line.length, line.start);

		cause = compile(matcher, alone);
		free(alone);
	}

	char *others = join_lines(pattern, false);

	if (!cause && (*others || !matcher->regexp_count))
		cause = compile(matcher, others);
	free(others);
	return cause;
}

const char *matcher_compile(struct matcher *matcher, const struct pattern *pattern)
{
	static const char *const operators[] = {
		[SYNTAX_BASIC] = "\n\\.[*^$",
		[SYNTAX_EXTENDED] = "\n\\.[*^$(){}|+?",
		[SYNTAX_FIXED] = "\n",
	};

	*matcher = (struct matcher){
		.pattern = *pattern,
		.is_plain = !strpbrk(pattern->text, operators[pattern->syntax]),
		.sees_versions = strchr(pattern->text, '@') != NULL,
	};
	if (strlen(pattern->text) > REGEXP_MAX_SIZE)
		return "bad regexp: it is longer than the limit of 32768 bytes";

	struct literal_rules rules = {
		.is_extended = pattern->syntax == SYNTAX_EXTENDED,
		.ignore_case = pattern->ignore_case,
		.for_mangled = pattern->demangle,
	};
	char *regexp = join_lines(pattern, true);
	const char *cause = literals_find(&matcher->literals, regexp, rules);

	if (!cause && !matcher->is_plain)
		cause = compile_lines(matcher);
	free(regexp);
	matcher->spelled = spelled_name(pattern);
	return cause ? failure("%.200s: bad regexp: %s", pattern->text, cause) : NULL;
}

void matcher_free(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->regexp_count; i++)
		regfree(&matcher->regexps[i]);
	free(matcher->regexps);
	literals_free(&matcher->literals);
	free(matcher->spelled);
	free(matcher->subject);
}

struct sieve_words matcher_sieve_words(const struct matcher *matcher)
{
	struct sieve_words words = literals_sieve_words(&matcher->literals);

	/* A version is a string of its own. */
	if (matcher->sees_versions)
		words.count = 0;
	words.may_be_coded = matcher->pattern.demangle;
	return words;
}

bool matcher_may_match(const struct matcher *matcher, const char *symbol, size_t length,
		       const char *version)
{
	return literals_allow(&matcher->literals, symbol,
			      matcher->sees_versions ? version : NULL) ||
	       (matcher->pattern.demangle && demangle_may_hide_words(symbol, length));
}

static bool one_matches(const struct matcher *matcher, const regex_t *regexp, const char *subject)
{
	regmatch_t extent;

	errno = 0;

	int error = regexec(regexp, subject, matcher->checks_extent, &extent, 0);

	/* glibc reports any failure as no match. */
	if (error && (error != REG_NOMATCH || errno == ENOMEM))
		out_of_memory();
	/* The match is the leftmost and longest, so it is whole if any is. */
	return !error && (!matcher->checks_extent || (extent.rm_so == 0 && !subject[extent.rm_eo]));
}

static bool is_same(const struct pattern *pattern, const char *a, const char *b)
{
	return (pattern->ignore_case ? strcasecmp : strcmp)(a, b) == 0;
}

static bool regexp_matches(const struct matcher *matcher, const char *subject)
{
	const struct pattern *pattern = &matcher->pattern;

	if (matcher->is_plain)
		return pattern->whole_name ? is_same(pattern, subject, pattern->text)
					   : (pattern->ignore_case ? strcasestr : strstr)(
						     subject, pattern->text) != NULL;
	for (size_t i = 0; i < matcher->regexp_count; i++)
		if (one_matches(matcher, &matcher->regexps[i], subject))
			return true;
	return false;
}

/* Writes " NAME@VERSION" into the matcher's `subject`, and returns that. */
static const char *padded_subject(struct matcher *matcher, const char *text, const char *version,
				  bool is_default_version)
{
	size_t size = strlen(text) + (version ? strlen(version) : 0) + sizeof(" @@");

	if (size > matcher->subject_capacity) {
		matcher->subject_capacity = size * 2;
		matcher->subject = xreallocarray(matcher->subject, size, 2);
	}

	char *end = stpcpy(stpcpy(matcher->subject, " "), text);

	if (version)
		stpcpy(stpcpy(end, is_default_version ? "@@" : "@"), version);
	return matcher->subject;
}

static bool is_spelled(const struct matcher *matcher, const char *text)
{
	return is_same(&matcher->pattern, text, matcher->spelled);
}

static enum match match_form(struct matcher *matcher, const char *text, const struct name *name)
{
	const char *version = matcher->sees_versions ? name->version : NULL;
	const char *subject = text;

	if (version || matcher->literals.has_leading_space)
		subject = padded_subject(matcher, text, version, name->is_default_version) + 1;
	if (!regexp_matches(matcher, subject) &&
	    !(matcher->literals.has_leading_space && regexp_matches(matcher, subject - 1)))
		return MATCH_NONE;
	return is_spelled(matcher, text) || is_spelled(matcher, subject) ? MATCH_EXACT
									 : MATCH_FOUND;
}

enum match matcher_match(struct matcher *matcher, const struct name *name)
{
	enum match match = match_form(matcher, name->shown, name);
	struct demangled buffer;

	if (name->shown == name->symbol || match == MATCH_EXACT)
		return match;
	if (match == MATCH_NONE && matcher->pattern.whole_name && !name->is_split_off)
		return match_form(matcher, name_qualified(name->symbol, name->shown, &buffer),
				  name);
	if (match == MATCH_FOUND && *matcher->spelled && strstr(name->shown, matcher->spelled) &&
	    is_spelled(matcher, name_qualified(name->symbol, name->shown, &buffer)))
		return MATCH_EXACT;
	return match;
}

size_t name_version_start(const char *symbol, size_t length)
{
	const char *mark = memchr(symbol, '@', length);

	if (!mark || mark == symbol)
		return length;

	const char *version = mark + 1 + (mark[1] == '@');

	/* A Go name may hold an @ of its own, in a module's path or a struct tag. */
	return *version && !strpbrk(version, "@/\"[]() ") ? (size_t)(mark - symbol) : length;
}

const char *name_qualified(const char *symbol, const char *shown, struct demangled *buffer)
{
	if (shown != symbol && demangle(symbol, DEMANGLE_QUALIFIED, buffer) == DEMANGLE_OK)
		return buffer->text;
	return shown;
}
