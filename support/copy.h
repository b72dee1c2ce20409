#ifndef SUPPORT_COPY_H
#define SUPPORT_COPY_H

/* For the caller to free. */
char *copy_text(const char *text) __attribute__((returns_nonnull));

#endif
