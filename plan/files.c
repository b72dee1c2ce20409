#include "plan/files.h"

void plan_file_open(struct plan_file *file, struct matched_file *matched)
{
	file->target = &matched->target;
	file->set = &matched->set;
	file->globals = globals_open(file->target, &file->set->debuginfo);
	usage_open(&file->usage, file->target);
}

void plan_file_close(struct plan_file *file)
{
	globals_close(file->globals);
	usage_close(&file->usage);
}
