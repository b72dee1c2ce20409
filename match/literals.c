#include "match/literals.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "demangle/demangle.h"

/* More words in a row than this add time and reject nothing more. */
enum { MAX_WORDS_IN_SEQUENCE = 12, MAX_WORD = 255 };

struct scanner {
	const char *at;
	struct literals *out;
	struct literal_rules rules;
	unsigned depth;
	bool is_doubtful, has_seen_empty_group;
	const char *refusal;
};

/* What a piece of the regexp needs, and how large regcomp() will make it. */
struct subexpression {
	struct need *need;
	uint64_t size, choices, wildcards;
	uint64_t standstills; /* in a row: anchors, and what may match no text */
	bool is_never_empty, may_refer_to_nothing;
};

struct sequence {
	struct subexpression whole;
	unsigned word_count;
	size_t run_length;
	char run[MAX_WORD];
};

static struct need *new_need(struct scanner *scanner, struct need need)
{
	struct literals *out = scanner->out;

	if (out->count == LITERALS_MAX_NEEDS)
		return NULL;
	out->needs[out->count] = need;
	return &out->needs[out->count++];
}

/* Later parts go first: the end of a name tells more than its namespace. */
static void require(struct sequence *sequence, struct need *need)
{
	if (need) {
		need->next = sequence->whole.need;
		sequence->whole.need = need;
	}
}

static void end_run(struct scanner *scanner, struct sequence *sequence)
{
	const char *run = sequence->run;
	size_t length = sequence->run_length;
	struct literal_rules rules = scanner->rules;

	sequence->run_length = 0;
	/* What follows a digit may be kept though the start is not, as in int32Array. */
	while (length && rules.for_mangled && !demangle_keeps_word(run, length, rules.ignore_case))
		while (--length && !isdigit((unsigned char)*run++))
			continue;
	if (!length || sequence->word_count == MAX_WORDS_IN_SEQUENCE)
		return;
	sequence->word_count++;

	const char *word = pool_copy(&scanner->out->words, run, length);

	require(sequence, new_need(scanner, (struct need){ .word = word }));
}

static void extend_run(struct scanner *scanner, struct sequence *sequence, char literal)
{
	/* A space may stand for the start of the name, and the version is kept apart from it. */
	bool ends_word = scanner->rules.for_mangled
				 ? !isalnum((unsigned char)literal) && literal != '_'
				 : literal == ' ' || literal == '@';

	if (ends_word || sequence->run_length == MAX_WORD)
		end_run(scanner, sequence);
	if (!ends_word)
		sequence->run[sequence->run_length++] = literal;
}

/* ( ) | { } + ? are operators: bare in extended syntax, after a backslash in basic. */
static bool sees(const struct scanner *scanner, char operator)
{
	if (scanner->rules.is_extended)
		return scanner->at[0] == operator;
	return scanner->at[0] == '\\' && scanner->at[1] == operator;
}

static bool accept(struct scanner *scanner, char operator)
{
	if (!sees(scanner, operator))
		return false;
	scanner->at += scanner->rules.is_extended ? 1 : 2;
	return true;
}

static void weigh(struct scanner *scanner, struct subexpression *piece)
{
	if (piece->size > REGEXP_MAX_SIZE)
		scanner->refusal =
			"with its repetitions written out it passes the limit of 32768 characters";
	else if (piece->choices > REGEXP_MAX_CHOICES)
		scanner->refusal =
			"it has more alternatives and optional repetitions than the limit of 4096";
	else if (piece->standstills > REGEXP_MAX_STANDSTILLS)
		scanner->refusal =
			"it has more anchors and empty repetitions in a row than the limit of 8";
}

static uint64_t scan_count(struct scanner *scanner)
{
	uint64_t count = 0;

	for (; isdigit((unsigned char)*scanner->at); scanner->at++)
		if (count <= REGEXP_MAX_SIZE)
			count = count * 10 + (unsigned)(*scanner->at - '0');
	return count;
}

struct repetition {
	uint64_t least, optional;
	bool is_open;
};

/* repetition ::= * | + | ? | { [count] [, [count]] } */
static bool scan_repetition(struct scanner *scanner, struct repetition *repetition)
{
	*repetition = (struct repetition){ .optional = 1, .is_open = true };
	if (*scanner->at == '*') {
		scanner->at++;
	} else if (accept(scanner, '+')) {
		repetition->least = 1;
	} else if (accept(scanner, '?')) {
		repetition->is_open = false;
	} else if (accept(scanner, '{')) {
		uint64_t most = repetition->least = scan_count(scanner);

		repetition->is_open = false;
		if (*scanner->at == ',') {
			repetition->is_open = !isdigit((unsigned char)*++scanner->at);
			most = repetition->is_open ? most + 1 : scan_count(scanner);
		}
		repetition->optional = most > repetition->least ? most - repetition->least : 0;
		scanner->is_doubtful |= !accept(scanner, '}');
	} else {
		return false;
	}
	return true;
}

/* bracket ::= [ [^] []] { character | [:class:] | [.element.] | [=class=] } ] */
static void skip_bracket(struct scanner *scanner)
{
	const char *at = scanner->at + 1;

	at += *at == '^';
	at += *at == ']';
	while (*at && *at != ']') {
		const char *end = NULL;

		if (at[0] == '[' && at[1] && strchr(":.=", at[1]))
			end = strstr(at + 2, (char[]){ at[1], ']', '\0' });
		at = end ? end + 2 : at + 1;
	}
	scanner->is_doubtful |= !*at;
	scanner->at = at + (*at == ']');
}

static struct subexpression scan_alternatives(struct scanner *scanner);

/* atom ::= ( alternatives ) | bracket | \ character | character.  Sets `literal` if it is one. */
static struct subexpression scan_atom(struct scanner *scanner, char *literal)
{
	struct subexpression atom = { .size = 1 };
	char first = scanner->at[0], second = scanner->at[1];

	if (accept(scanner, '(')) {
		if (++scanner->depth > REGEXP_MAX_DEPTH)
			scanner->refusal = "its groups nest deeper than the limit of 64";
		atom = scan_alternatives(scanner);
		atom.size += 2;
		scanner->depth--;
		scanner->has_seen_empty_group |= !atom.is_never_empty;
		scanner->is_doubtful |= !accept(scanner, ')');
	} else if (accept(scanner, ')') || accept(scanner, '}')) {
		scanner->is_doubtful = true;
	} else if (first == '[') {
		skip_bracket(scanner);
		atom.is_never_empty = true;
	} else if (first == '\\' && second) {
		scanner->at += 2;
		if (isdigit((unsigned char)second)) {
			scanner->out->is_regular = false;
			atom.may_refer_to_nothing = scanner->has_seen_empty_group;
#ifndef __GLIBC__ /* musl would take it as a plain digit. */
			if (scanner->rules.is_extended)
				scanner->refusal = "this build has back-references only without -E";
#endif
		} else if (!isalpha((unsigned char)second) && !strchr("<>`'", second)) {
			*literal = second;
		} else { /* Each libc has letters of its own, such as musl's \x41. */
			scanner->is_doubtful |= !strchr("<>`'bBsSwW", second);
		}
		atom.is_never_empty = !atom.may_refer_to_nothing && !strchr("<>`'bB", second);
		atom.standstills = !atom.is_never_empty;
	} else {
		scanner->at++;
		scanner->is_doubtful |= first == '\\';
		if (!strchr(".^$\\", first))
			*literal = first;
		atom.is_never_empty = first != '^' && first != '$';
		atom.standstills = !atom.is_never_empty;
	}
	atom.wildcards += !*literal;
	return atom;
}

static void repeat(struct scanner *scanner, struct subexpression *piece,
		   struct repetition repetition)
{
	enum { LOOP_WEIGHT = 3 };
	uint64_t copies = repetition.least + repetition.optional;

	scanner->out->has_open_repetition |= repetition.is_open;
	piece->size *= copies ? copies : 1;
	piece->wildcards *= copies;
	piece->choices = piece->choices * copies + repetition.optional;
	piece->standstills *= copies;
	if (repetition.is_open && !piece->is_never_empty)
		piece->standstills = piece->standstills * LOOP_WEIGHT + 1;
	piece->is_never_empty &= repetition.least > 0;
	weigh(scanner, piece);
	/* On these glibc's regexec() never returns, or overflows the stack. */
	if (piece->may_refer_to_nothing && (repetition.is_open || copies > 1))
		scanner->refusal = "it repeats a back-reference after a group that may be empty";
}

/* sequence ::= { atom { repetition } } */
static struct subexpression scan_sequence(struct scanner *scanner)
{
	struct sequence sequence = { 0 };
	struct repetition repetition;

	scanner->out->has_leading_space |= *scanner->at == ' ';
	/* With nothing before it to repeat, an operator is a literal or an error, by libc. */
	while (scan_repetition(scanner, &repetition))
		scanner->is_doubtful = true;
	while (*scanner->at && !scanner->refusal && !sees(scanner, '|') &&
	       !(scanner->depth && sees(scanner, ')'))) {
		char literal = '\0';
		struct subexpression atom = scan_atom(scanner, &literal);
		bool is_required = true, is_repeated = false;

		while (!scanner->refusal && scan_repetition(scanner, &repetition)) {
			is_repeated = true;
			is_required &= repetition.least > 0;
			repeat(scanner, &atom, repetition);
		}
		if (literal && is_required)
			extend_run(scanner, &sequence, literal);
		if (!literal || is_repeated)
			end_run(scanner, &sequence);
		if (is_required)
			require(&sequence, atom.need);
		sequence.whole.size += atom.size;
		sequence.whole.wildcards += atom.wildcards;
		sequence.whole.choices += atom.choices;
		sequence.whole.standstills =
			atom.is_never_empty ? 0 : sequence.whole.standstills + atom.standstills;
		sequence.whole.is_never_empty |= atom.is_never_empty;
		sequence.whole.may_refer_to_nothing |= atom.may_refer_to_nothing;
		weigh(scanner, &sequence.whole);
	}
	end_run(scanner, &sequence);
	if (sequence.whole.is_never_empty)
		sequence.whole.standstills = 0;

	struct need *parts = sequence.whole.need;

	if (parts && parts->next)
		sequence.whole.need = new_need(scanner, (struct need){ .parts = parts });
	return sequence.whole;
}

/* alternatives ::= sequence { | sequence } */
static struct subexpression scan_alternatives(struct scanner *scanner)
{
	struct subexpression whole = scan_sequence(scanner);

	while (!scanner->refusal && accept(scanner, '|')) {
		/* No back-reference reaches into another line or outermost alternative. */
		scanner->has_seen_empty_group &= scanner->depth > 0;

		struct subexpression branch = scan_sequence(scanner);

		if (whole.need && branch.need) {
			whole.need->next = branch.need;
			whole.need = new_need(
				scanner, (struct need){ .is_choice = true, .parts = whole.need });
		} else {
			whole.need = NULL;
		}
		whole.size += branch.size;
		whole.wildcards += branch.wildcards;
		whole.choices += branch.choices + 1;
		whole.standstills += branch.standstills;
		whole.is_never_empty &= branch.is_never_empty;
		whole.may_refer_to_nothing |= branch.may_refer_to_nothing;
		weigh(scanner, &whole);
	}
	return whole;
}

const char *literals_find(struct literals *literals, const char *regexp, struct literal_rules rules)
{
	struct scanner scanner = { .at = regexp, .out = literals, .rules = rules };

	*literals = (struct literals){ .ignore_case = rules.ignore_case, .is_regular = true };

	struct subexpression whole = scan_alternatives(&scanner);

	literals->wildcards = whole.wildcards;
	if (scanner.is_doubtful || scanner.refusal)
		literals->is_regular = false;
	else
		literals->root = whole.need;
	return scanner.refusal;
}

void literals_free(struct literals *literals)
{
	pool_free(&literals->words);
}

static bool gather(struct sieve_words *words, const struct need *need, size_t least_length)
{
	unsigned count = words->count;

	if (need->word) {
		if (count == SIEVE_MAX_WORDS || strlen(need->word) < least_length)
			return false;
		words->items[words->count++] = need->word;
		return true;
	}
	/* Of a choice every part must give words; of a sequence any one. */
	for (const struct need *part = need->parts; part; part = part->next) {
		if (gather(words, part, least_length) == need->is_choice)
			continue;
		if (need->is_choice)
			words->count = count;
		return !need->is_choice;
	}
	return need->is_choice;
}

struct sieve_words literals_sieve_words(const struct literals *literals)
{
	enum { TELLING_LENGTH = 5, USABLE_LENGTH = 2 };
	struct sieve_words words = { .ignore_case = literals->ignore_case };

	if (literals->root && !gather(&words, literals->root, TELLING_LENGTH))
		gather(&words, literals->root, USABLE_LENGTH);
	return words;
}

static bool contains(const char *text, const char *word, bool ignore_case)
{
	return (ignore_case ? strcasestr(text, word) : strstr(text, word)) != NULL;
}

static bool is_met(const struct need *need, const char *name, const char *version, bool ignore_case)
{
	if (need->word)
		return contains(name, need->word, ignore_case) ||
		       (version && contains(version, need->word, ignore_case));
	for (const struct need *part = need->parts; part; part = part->next)
		if (is_met(part, name, version, ignore_case) == need->is_choice)
			return need->is_choice;
	return !need->is_choice;
}

bool literals_allow(const struct literals *literals, const char *name, const char *version)
{
	return !literals->root || is_met(literals->root, name, version, literals->ignore_case);
}
