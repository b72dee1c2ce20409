#include "plan/eventname.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "names.h"
#include "support/strview.h"

/* A long name keeps this much of its start; the rest of the room goes to its telling end. */
enum { KEPT_HEAD = 16, NUMBER_ROOM = 8 };

/* Returns the end of the name. */
static char *shorten(char *name, const char *text, size_t limit)
{
	size_t length = strlen(text);

	if (length <= limit)
		return stpcpy(name, text);
	memcpy(name, text, KEPT_HEAD);
	name[KEPT_HEAD] = '_';
	return stpcpy(name + KEPT_HEAD + 1, text + length - (limit - KEPT_HEAD - 1));
}

/* Takes over `room`. The words follow its first byte, which is for a _ before a leading digit. */
static void stem_of_words(struct stem *stem, char *room, size_t length, bool numbers_first)
{
	bool needs_underscore = length ? isdigit((unsigned char)room[1]) : !numbers_first;

	stem->numbers_first = numbers_first;
	room[0] = '_';
	room[1 + length] = '\0';
	shorten(stem->text, room + !needs_underscore, TRACEFS_MAX_NAME);
	free(room);
}

void stem_of_pattern(struct stem *stem, const char *pattern)
{
	char *words = xasprintf("_%s", pattern);
	size_t length = 0;

	for (; *pattern; pattern++)
		if (is_identifier_char(*pattern) && *pattern != '_')
			words[++length] = *pattern;
	stem_of_words(stem, words, length, true);
}

/* Joins a name's words by single underscores. Gives their length, or SIZE_MAX for an unpaired <. */
static size_t join_words(char *words, const char *name, bool drop_template_arguments)
{
	size_t length = 0;
	unsigned depth = 0;
	bool is_new_word = false;

	for (const char *at = name; *at; at++) {
		if (drop_template_arguments && *at == '<' && length)
			depth++;
		else if (depth && *at == '>' && at[-1] != '-')
			depth--;
		if (depth || !is_identifier_char(*at)) {
			is_new_word = length > 0;
			continue;
		}
		if (is_new_word)
			words[length++] = '_';
		words[length++] = *at;
		is_new_word = false;
	}
	return depth ? SIZE_MAX : length;
}

void stem_of_function(struct stem *stem, const struct function *function)
{
	struct demangled buffer;
	const char *name = name_qualified(function->symbol, function->name, &buffer);
	char *words = xreallocarray(NULL, strlen(name) + 2, 1);
	size_t length = join_words(words + 1, name, false);

	if (length > TRACEFS_MAX_NAME && strchr(name, '<') &&
	    (length = join_words(words + 1, name, true)) == SIZE_MAX)
		length = join_words(words + 1, name, false);
	stem_of_words(stem, words, length, false);
}

char *event_name_spell(char name[static TRACEFS_MAX_NAME + 1], const struct stem *stem,
		       uint32_t number, bool leaves_room)
{
	size_t limit = TRACEFS_MAX_NAME - (leaves_room ? strlen(RETURN_SUFFIX) : 0), room = 0;
	char ending[sizeof("_4294967295")] = "";

	if (number > 1 || stem->numbers_first)
		room = (size_t)sprintf(ending, "_%" PRIu32, number);
	/*
	 * The stem is cut alike for every number, so that one counter serves all stems that end up
	 * equal.
	 */
	if (room && room < NUMBER_ROOM && !stem->numbers_first)
		room = NUMBER_ROOM;
	return stpcpy(shorten(name, stem->text, limit - room), ending);
}

uint32_t event_name_number(const char *name)
{
	const char *last = strrchr(name, '_');
	size_t end = strlen(name);

	if (last && last > name &&
	    (strcmp(last - 1, RETURN_SUFFIX) == 0 || strcmp(last - 1, TAIL_SUFFIX) == 0))
		end = (size_t)(last - 1 - name);
	while (end && isdigit((unsigned char)name[end - 1]))
		end--;
	return (uint32_t)strtoull(name + end, NULL, 10);
}

const char *event_group_check(const char *group)
{
	if (strlen(group) > TRACEFS_MAX_NAME)
		return "a group's name is at most 63 bytes";
	if (!*group || isdigit((unsigned char)*group))
		return "a group's name starts with a letter or _";
	for (const char *at = group; *at; at++)
		if (!is_identifier_char(*at) && *at != '-')
			return "a group's name holds only letters, digits, _ and -";
	if (wordlist_has("enable header_page header_event", strview_of(group)))
		return "tracefs has a file of that name; choose another group";
	return NULL;
}
