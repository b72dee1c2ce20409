/* Which file is an installed probe on? The kernel shows only the path that its writer typed. */
#ifndef KERNEL_PROBE_INODE_H
#define KERNEL_PROBE_INODE_H

#include "kernel/installed.h"
#include "support/file.h"

/*
 * "/proc/self/fd/N" for a file whose path the kernel cannot parse, for the caller to free. N is
 * drawn from the inode, since uprobe_events will hold nothing else that tells such files apart.
 */
char *probe_inode_descriptor_path(const struct mapped_file *file);

/* If the path is such a one, makes it lead to the file as that is mapped now. */
void probe_inode_renew_path(const char *path, const struct mapped_file *file);

/*
 * Whether the probe lies on this very file, whatever its path leads to today. Where tracefs is
 * writable the kernel is asked, and logs a line for the first yes about each path; so ask about a
 * path's probes oldest first. A probe on a replaced file also gives true if another probe lies at
 * the same offset of this file. Before Linux 5.4 the path alone decides.
 */
bool probe_inode_is_on(const struct installed_probe *item, const struct mapped_file *file,
		       const struct tracefs *tracefs);

/*
 * As probe_inode_is_on(), but never true for a probe on a replaced file. To tell, it may add a
 * location to the event for a moment. `fetches` are the probe's own.
 */
bool probe_inode_is_surely_on(const struct installed_probe *item, const struct fetch_list *fetches,
			      const struct mapped_file *file, const struct tracefs *tracefs);

#endif
