/* A target's DWARF, from whichever file has it. Nothing is opened until the first question. */
#ifndef FIND_DEBUGINFO_H
#define FIND_DEBUGINFO_H

#include "dwarf/dwarf.h"
#include "find/target.h"
#include "locate/splitfile.h"

/* A zeroed one has not been opened yet. */
struct debuginfo {
	struct dwarf *dwarf;
	struct debug_file *common; /* the dwz file; NULL if the target has no DWARF */
	struct split_files *split;
	char *why_no_dwarf;
	bool has_warned;
};

/* Sets `dwarf`, or returns `why_no_dwarf`: the cause, without the file's name. */
const char *debuginfo_open(struct debuginfo *info, const struct target *target);

/* Opens the DWARF for a command that can do without, and warns if it is there but unreadable. */
const char *debuginfo_open_if_any(struct debuginfo *info, const struct target *target);

void debuginfo_close(struct debuginfo *info);

/* Opens the DWARF, and finds the function that has this address. Fails with the cause alone. */
const char *debuginfo_site_at(struct debuginfo *info, const struct target *target, uint64_t address,
			      struct dwarf_site *site);

/* Tells the user, once for a file, why a command has to do without its DWARF. */
void debuginfo_warn(struct debuginfo *info, const struct target *target, const char *cause);

#endif
