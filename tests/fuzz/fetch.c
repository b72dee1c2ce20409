/* libFuzzer target: "AK ARGUMENTS", where A picks the architecture and K the kinds of probe. */
#include <stdlib.h>

#include "plan/fetch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const char *list)
{
	if (strpbrk(list, "\n\r#\xa0") || (*list && *list != ' ') || !fetch_lists_equal(list, list))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386,  EM_AARCH64, EM_ARM,
					     EM_PPC64,  EM_S390, EM_MIPS,    EM_NONE };
	static struct fetch_lists lists;

	if (size < 2)
		return 0;

	char *operand = strndup((const char *)data + 2, size - 2);
	struct elf elf = {
		.machine = machines[data[0] % COUNT_OF(machines)],
		.word_size = data[0] & 8 ? 4 : 8,
		.file.big_endian = data[0] & 64,
	};
	struct fetch_request request = {
		.operands = &operand,
		.count = 1,
		.wants_entry = data[1] % 4 != 1,
		.wants_return = data[1] % 4 != 0,
		.elf = &elf,
		.convention = data[1] / 4 % CONVENTION_COUNT,
	};

	if (!fetch_translate(&lists, &request)) {
		check(lists.entry);
		check(lists.at_return);
	}
	free(operand);
	return 0;
}
