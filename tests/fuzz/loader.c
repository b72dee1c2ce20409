/* libFuzzer target: a COMMAND's file, be it a script or a program, and what it would load. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "locate/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int descriptor;
	struct load_order order;

	if (!descriptor)
		descriptor = memfd_create("input", 0);
	if (ftruncate(descriptor, (off_t)size) || pwrite(descriptor, data, size, 0) < 0)
		abort();

	char *command[] = { xasprintf("/proc/self/fd/%d", descriptor), NULL };

	(void)program_list(&order, command);
	for (size_t i = 0; i < order.count; i++)
		if (*order.items[i].path != '/' || (i && order.items[i].parent >= i))
			abort();
	loader_free(&order);
	free(*command);
	return 0;
}
