/*
 * describe PROGRAM [DEBUG [COMMON]]: answers the questions on stdin, one a line, through dwarf/.
 *
 *     at ADDRESS [PATH...]        inlined FUNCTION|* [PATH...]        line FILE:LINE [PATH...]
 *
 * Each site gets a line: its address, function, declaration and flags. Then each PATH gets one,
 * with a tab first. Without a PATH, each variable does; the PATH "-" asks for none.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "dwarf/variables.h"
#include "locate/splitfile.h"
#include "support/file.h"

struct question {
	struct dwarf *dwarf;
	struct strview subject;
	const char *paths;
	const struct dwarf_site *site;
};

/* As +8(-16(r7)), with $ before a constant and @ before an address; then any addend, as ,8. */
static void print_place(const struct dwarf_place *place)
{
	for (unsigned i = place->depth; i--;)
		printf("%+" PRId32 "(", place->offsets[i]);
	if (place->base == DWARF_ADDRESS)
		printf("@0x%" PRIx64, place->number);
	else
		printf("%c%" PRId64, place->base == DWARF_REGISTER ? 'r' : '$',
		       (int64_t)place->number);
	for (unsigned i = 0; i < place->depth; i++)
		putchar(')');
	if (place->addend)
		printf(",%" PRId64, (int64_t)place->addend);
}

/* As =r5/0|+0(r4)/4;STEP;STEP, with the size of each input. A step is as in formula_text(). */
static void print_computation(const struct dwarf_computation *computation)
{
	AUTOFREE char *steps = formula_text(&computation->formula);

	for (unsigned i = 0; i < computation->input_count; i++) {
		putchar(i ? '|' : '=');
		print_place(&computation->inputs[i]);
		printf("/%d", computation->inputs[i].size);
	}
	fputs(steps, stdout);
}

static void print_value(const struct question *question, struct strview path)
{
	static const char *const kinds[] = { "unsigned", "signed",  "pointer",  "float",
					     "string",   "counted", "aggregate" };
	struct dwarf_value value;
	const char *err = dwarf_value(question->dwarf, question->site, path, &value);
	int error = errno;

	printf("\t%.*s\t", (int)path.length, path.start);
	if (err) {
		printf("%s: %s\n",
		       error == ENOENT    ? "unknown"
		       : error == ENODATA ? "lost"
					  : "invalid",
		       err);
		return;
	}
	if (value.computation.formula.count)
		print_computation(&value.computation);
	else
		print_place(&value.place);
	printf(" %s %" PRIu64, kinds[value.kind], value.size);
	if (value.bit_count)
		printf(" %d@%d", value.bit_count, value.bit_shift);
	if (value.kind == DWARF_COUNTED) {
		putchar(' ');
		print_place(&value.length);
	}
	putchar('\n');
}

static void print_variable(const char *name, void *context)
{
	print_value(context, strview_of(name));
}

/* The parameters, and then any locals that the site sees. */
static const char *print_variables(struct question *question)
{
	const struct dwarf_site *site = question->site;
	struct scope_search locals = { question->dwarf, site, print_variable, question,
				       .kinds = SEES_LOCALS };
	const char *err = dwarf_each_parameter(question->dwarf, site, print_variable, question);

	if (err || !site->sees_locals)
		return err;
	dwarf_begin(question->dwarf);
	scope_search_run(&locals, site->scope, 0);
	return dwarf_end(question->dwarf);
}

static void print_site(const struct dwarf_site *site, void *context)
{
	struct question *question = context;
	const char *paths = question->paths, *file;
	uint64_t line;
	const char *err = dwarf_declaration(question->dwarf, site, &file, &line);
	struct strview path = strview_next_word(&paths);

	printf("0x%" PRIx64 "\t%s\t%s:%" PRIu64 "%s%s\n", site->address,
	       site->function ? site->function : "?", file ? file : "?", line,
	       site->is_inlined ? "\tinline" : "", site->may_miss ? "\tmay miss" : "");
	question->site = site;
	if (!path.length && !err)
		err = print_variables(question);
	for (; path.length && !strview_is(path, "-"); path = strview_next_word(&paths))
		print_value(question, path);
	if (err)
		printf("error: %s\n", err);
}

static bool wants(const char *function, void *context)
{
	const struct question *question = context;

	return strview_is(question->subject, "*") || strview_is(question->subject, function);
}

static const char *answer(struct dwarf *dwarf, const char *text)
{
	struct strview verb = strview_next_word(&text), subject = strview_next_word(&text);
	struct question question = { dwarf, subject, text, NULL };
	struct dwarf_search search = { wants, print_site, &question };
	const char *colon = memrchr(subject.start, ':', subject.length), *err;
	struct dwarf_site site;

	if (strview_is(verb, "inlined"))
		return dwarf_find_inlined(dwarf, &search);
	if (strview_is(verb, "line") && colon)
		return dwarf_find_line(dwarf, strview_between(subject.start, colon),
				       strtoull(colon + 1, NULL, 10), &search);
	if (!strview_is(verb, "at"))
		return "no such question";
	err = dwarf_site_at(dwarf, strtoull(subject.start, NULL, 16), &site);
	if (!err)
		print_site(&site, &question);
	return err;
}

static struct span next_split(void *files, const char *directory, const char *name,
			      unsigned *attempt)
{
	return split_files_next(files, directory, name, attempt);
}

int main(int argc, char **argv)
{
	static struct mapped_file files[3];
	static struct elf elves[3];
	static struct go_table go;
	const char *err = argc < 2 || argc > 4 ? "PROGRAM [DEBUG [COMMON]]" : NULL;
	char text[4096];
	int status = 0;

	for (int i = 0; i < argc - 1 && !err; i++)
		if (!(err = file_map(&files[i], argv[i + 1])))
			err = elf_parse(&elves[i], files[i].contents);
	if (!err && !dwarf_is_in(&elves[argc > 2]))
		err = "no DWARF";
	if (err) {
		fprintf(stderr, "describe: %s\n", err);
		return 2;
	}

	go_table_open(&go, &elves[0]);

	struct found_file found;
	struct split_files split = { &found, .debug_path = argv[1 + (argc > 2)] };
	AUTOFREE char *path = file_absolute_path(argv[1]);

	locate_loaded(&found, path, NULL);

	struct dwarf *dwarf = dwarf_open(&(struct dwarf_sources){ &elves[0], &go, &elves[argc > 2],
								  argc > 3 ? &elves[2] : NULL,
								  next_split, &split });

	while (fgets(text, sizeof(text), stdin)) {
		text[strcspn(text, "\n")] = '\0';
		if ((err = answer(dwarf, text))) {
			printf("error: %s\n", err);
			status = 1;
		}
	}
	dwarf_close(dwarf);
	split_files_close(&split);
	found_file_free(&found);
	return status;
}
