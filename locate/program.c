#include "locate/program.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "locate/paths.h"
#include "support/file.h"
#include "support/prefix.h"

enum { MAX_INTERPRETERS = 8, MAX_SHEBANG = 256 /* the kernel's */ };

struct launch {
	struct loader_settings settings;
	const char *search_path;
	char *const *words;
	struct string_pool strings;
	char *script_words[MAX_SHEBANG / 2 + 1];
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

/* Moves on to the words of its #! line, or to the shell if it is no ELF file and has none. */
static bool enter_script(struct launch *launch, const char *path)
{
	struct mapped_file file;
	char *line = NULL;
	size_t count = 0;

	if (!file_map(&file, path)) {
		size_t size = file.contents.size < MAX_SHEBANG ? file.contents.size : MAX_SHEBANG;

		line = pool_copy(&launch->strings, size ? (const char *)file.contents.bytes : "",
				 size);
	}
	file_unmap(&file);
	if (!line || *line == 0x7f)
		return false;
	if (!has_prefix(line, "#!"))
		line = pool_string(&launch->strings, "#!/bin/sh");
	*strchrnul(line, '\n') = '\0';
	for (line += 2; line;) {
		launch->script_words[count] = strsep(&line, " \t");
		count += *launch->script_words[count] != '\0';
	}
	launch->script_words[count] = NULL;
	launch->words = launch->script_words;
	return count > 0;
}

static void take_setting(const char **setting, const char *word, const char *prefix)
{
	if (has_prefix(word, prefix))
		*setting = word + strlen(prefix);
}

/* Moves on to the command of env NAME=VALUE... COMMAND. */
static bool enter_env(struct launch *launch, const char *path)
{
	char *const *word = launch->words + 1;

	if (strcmp(basename(path), "env") != 0)
		return false;
	while (*word && (strchr(*word, '=') ? **word != '-' : !strcmp(*word, "-S")))
		word++;
	if (!*word || **word == '-')
		return false;
	while (++launch->words < word) {
		take_setting(&launch->settings.preload, *launch->words, "LD_PRELOAD=");
		take_setting(&launch->settings.library_path, *launch->words, "LD_LIBRARY_PATH=");
		take_setting(&launch->search_path, *launch->words, "PATH=");
	}
	return true;
}

const char *program_list(struct load_order *order, char *const *command)
{
	struct launch launch = { loader_own_settings(), getenv("PATH"), .words = command };
	const char *problem = NULL;
	bool goes_on = true;

	*order = (struct load_order){ 0 };
	if (!launch.search_path)
		launch.search_path = "/bin:/usr/bin";
	for (int depth = 0; goes_on && depth < MAX_INTERPRETERS; depth++) {
		const char *name = *launch.words;
		char *path = strchr(name, '/') ? file_absolute_path(name)
					       : find_in(launch.search_path, name);

		goes_on = path && (enter_script(&launch, path) || enter_env(&launch, path));
		if (path && !goes_on)
			problem = loader_list(order, path, launch.settings);
		free(path);
	}
	pool_free(&launch.strings);
	return problem;
}
