#include "run/sockaddr.h"

#include <arpa/inet.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/un.h>

union any_address {
	sa_family_t family;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_un un;
};

static union any_address address_of(struct span bytes)
{
	union any_address address;

	memset(&address, 0, sizeof(address));
	if (bytes.size)
		memcpy(&address, bytes.bytes,
		       bytes.size < sizeof(address.un) ? bytes.size : sizeof(address.un));
	return address;
}

/* An abstract name follows a NUL. Its length is not at hand, so it ends at the next one. */
static size_t path_length(const struct sockaddr_un *address)
{
	return 1 + strnlen(address->sun_path + 1, sizeof(address->sun_path) - 1);
}

size_t sockaddr_size(struct span bytes)
{
	union any_address address = address_of(bytes);
	size_t size = offsetof(struct sockaddr_un, sun_path) + path_length(&address.un);

	switch (address.family) {
	case AF_INET:
		return offsetof(struct sockaddr_in, sin_zero);
	case AF_INET6:
		return sizeof(address.in6);
	case AF_UNIX:
		return size < sizeof(address.un) ? size + 1 : size;
	default:
		return sizeof(address.family);
	}
}

struct strview sockaddr_spell(char text[static SOCKADDR_TEXT_SIZE], struct span bytes)
{
	union any_address address = address_of(bytes);
	char host[INET6_ADDRSTRLEN], scope[sizeof("%4294967295")] = "";
	const char *path = address.un.sun_path;

	switch (address.family) {
	case AF_INET:
		inet_ntop(AF_INET, &address.in.sin_addr, host, sizeof(host));
		snprintf(text, SOCKADDR_TEXT_SIZE, "%s:%u", host, ntohs(address.in.sin_port));
		break;
	case AF_INET6:
		inet_ntop(AF_INET6, &address.in6.sin6_addr, host, sizeof(host));
		/* The kernel heeds the scope only for these, so callers may leave it unset. */
		if (IN6_IS_ADDR_LINKLOCAL(&address.in6.sin6_addr) && address.in6.sin6_scope_id)
			snprintf(scope, sizeof(scope), "%%%u", (unsigned)address.in6.sin6_scope_id);
		snprintf(text, SOCKADDR_TEXT_SIZE, "[%s%s]:%u", host, scope,
			 ntohs(address.in6.sin6_port));
		break;
	case AF_UNIX:
		snprintf(text, SOCKADDR_TEXT_SIZE, "%c%.*s", *path ? *path : '@',
			 (int)path_length(&address.un) - 1, path + 1);
		break;
	default:
		snprintf(text, SOCKADDR_TEXT_SIZE, "family:%u", address.family);
	}
	return strview_of(text);
}
