#include "locate/program.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate/invocation.h"
#include "locate/paths.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/strview.h"

enum { MAX_INTERPRETERS = 8, MAX_SHEBANG = 256 /* the kernel's */ };

struct launch {
	struct loader_settings settings;
	const char *search_path;
	char *const *words;
	char **own_words; /* what `words` points into, once it is not the command's */
	const char *doubt;
	struct string_pool strings;
};

static bool is_program(const char *path)
{
	return S_ISREG(path_mode(path)) && !access(path, X_OK);
}

static char *find_in(const char *list, const char *name)
{
	char *path;

	while ((path = path_in_next_directory(&list, ":", name)) && !is_program(path))
		free(path);
	return path;
}

char *program_in_path(const char *name)
{
	return find_in(getenv("PATH"), name);
}

static void prepend(struct launch *launch, char *const *first, size_t first_count)
{
	size_t count = 0;

	while (launch->words[count])
		count++;

	char **words = xcalloc(first_count + count + 1, sizeof(*words));

	for (size_t i = 0; i < first_count + count; i++)
		words[i] = i < first_count ? first[i] : launch->words[i - first_count];
	free(launch->own_words);
	launch->words = launch->own_words = words;
}

/*
 * Moves on to the interpreter of the file's #! line; or to the shell, if the file has none and is
 * not ELF.
 */
static bool enter_script(struct launch *launch, const char *path)
{
	struct mapped_file file;
	char *line = NULL;

	if (!file_map(&file, path)) {
		size_t size = file.contents.size < MAX_SHEBANG ? file.contents.size : MAX_SHEBANG;

		line = pool_copy(&launch->strings, size ? (const char *)file.contents.bytes : "",
				 size);
	}
	file_unmap(&file);
	if (!line || *line == ELFMAG0)
		return false;
	if (!has_prefix(line, "#!"))
		line = pool_string(&launch->strings, "#!/bin/sh");
	*strchrnul(line, '\n') = '\0';
	line += strlen("#!");
	line += strspn(line, " \t");
	for (size_t end = strlen(line); end && strchr(" \t", line[end - 1]);)
		line[--end] = '\0';
	if (!*line)
		return false;

	/* The kernel makes one word of all that follows the interpreter's name. */
	char *name = strsep(&line, " \t");
	char *first[] = { name, line ? line + strspn(line, " \t") : NULL };

	prepend(launch, first, line ? 2 : 1);
	return true;
}

/* A NULL value unsets the variable, and a NULL name means all. */
static void set_variable(struct launch *launch, struct strview name, const char *value)
{
	if (!name.start || strview_is(name, "LD_PRELOAD"))
		launch->settings.preload = value;
	if (!name.start || strview_is(name, "LD_LIBRARY_PATH"))
		launch->settings.library_path = value;
	if (!name.start || strview_is(name, "LD_AUDIT"))
		launch->settings.audit = value;
	if (!name.start || strview_is(name, "PATH"))
		launch->search_path = value;
}

/* Takes -xVALUE, -x VALUE, --name=VALUE or --name VALUE off the words. NULL for another word. */
static const char *take_value(struct launch *launch, const char *letter, const char *name)
{
	const char *word = *launch->words, *value = NULL;

	if (!strcmp(word, letter) || !strcmp(word, name)) {
		value = launch->words[1];
		launch->words += value != NULL;
	} else if (has_prefix(word, letter)) {
		value = word + strlen(letter);
	} else if (has_prefix(word, name) && word[strlen(name)] == '=') {
		value = word + strlen(name) + 1;
	}
	launch->words += value != NULL;
	return value;
}

/* Splits text as env -S does. False if it has quotes, escapes, variables or comments. */
static bool split_string(struct launch *launch, const char *text)
{
	char **words = NULL;
	size_t count = 0;

	if (strpbrk(text, "\"'\\$#\n"))
		return false;
	for (struct strview word; (word = strview_next_word(&text)).length;)
		*(char **)array_add(&words, &count, sizeof(*words)) =
			pool_copy(&launch->strings, word.start, word.length);
	prepend(launch, words, count);
	free(words);
	return true;
}

/* False for an option whose effect is not known. */
static bool take_env_option(struct launch *launch)
{
	const char *value;

	if (wordlist_has("- -i --ignore-environment", strview_of(*launch->words))) {
		set_variable(launch, (struct strview){ 0 }, NULL);
		launch->words++;
	} else if ((value = take_value(launch, "-u", "--unset"))) {
		set_variable(launch, strview_of(value), NULL);
	} else if ((value = take_value(launch, "-S", "--split-string"))) {
		return split_string(launch, value);
	} else {
		return false;
	}
	return true;
}

/* Moves on to the command of env [OPTION]... [NAME=VALUE]... COMMAND. */
static bool enter_env(struct launch *launch, const char *path)
{
	if (strcmp(basename(path), "env") != 0)
		return false;
	for (launch->words++; *launch->words && **launch->words == '-';) {
		if (!strcmp(*launch->words, "--")) {
			launch->words++;
			break;
		}
		if (!take_env_option(launch)) {
			launch->doubt =
				"env has an option that uprobe cannot follow to the program";
			return false;
		}
	}
	for (const char *sign; *launch->words && (sign = strchr(*launch->words, '='));
	     launch->words++)
		set_variable(launch, strview_between(*launch->words, sign), sign + 1);
	return *launch->words;
}

const char *program_list(struct load_order *order, char *const *command)
{
	struct launch launch = { loader_own_settings(), getenv("PATH"), .words = command };
	const char *err = NULL;
	bool goes_on = true;

	*order = (struct load_order){ 0 };
	for (int depth = 0; goes_on && depth < MAX_INTERPRETERS; depth++) {
		const char *name = *launch.words;
		const char *search_path = launch.search_path ? launch.search_path : "/bin:/usr/bin";
		char *path =
			strchr(name, '/') ? file_absolute_path(name) : find_in(search_path, name);

		goes_on = path && (enter_script(&launch, path) || enter_env(&launch, path));
		if (path && !goes_on)
			err = *launch.words && invocation_is_loader(path)
				      ? invocation_list(order, path, launch.words, launch.settings)
				      : loader_list(order, path, launch.settings);
		free(path);
	}
	if (launch.doubt)
		order->doubt = launch.doubt;
	free(launch.own_words);
	pool_free(&launch.strings);
	return err;
}
