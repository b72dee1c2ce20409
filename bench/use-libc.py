"""Calls many of libc's functions, for bench/parameters."""
import ctypes
import grp
import locale
import os
import pwd
import select
import signal
import socket
import tempfile
import threading
import time

libc = ctypes.CDLL(None)
room = ctypes.create_string_buffer(4096)
locale.setlocale(locale.LC_ALL, "C.UTF-8")
locale.strxfrm("text"), locale.strcoll("a", "b"), locale.gettext("text")
pwd.getpwall(), pwd.getpwnam("root"), grp.getgrgid(0), os.getgrouplist("root", 0)
socket.getservbyname("ssh"), socket.getprotobyname("tcp"), socket.if_nameindex()
socket.getaddrinfo("127.0.0.1", 80, flags=socket.AI_NUMERICHOST), socket.inet_pton(socket.AF_INET6, "::1")
time.strftime("%c %Z", time.localtime(time.mktime((2020, 1, 2, 3, 4, 5, 0, 0, -1)))), time.sleep(0.001)
left, right = socket.socketpair()
left.sendmsg([b"text"]), select.select([right], [], []), right.recvmsg(9), signal.pthread_sigmask(0, [])
thread = threading.Thread(target=os.cpu_count)
thread.start(), thread.join()
with tempfile.TemporaryDirectory() as folder:
    os.symlink("/", folder + "/link"), os.statvfs(folder), list(os.walk(folder))
libc.regcomp(room, rb"\(a*\)[[:alpha:]]\{2,3\}\1$", 0), libc.regexec(room, b"aabcaa", 0, None, 0), libc.regfree(room)
libc.glob(b"/etc/[a-c]*", 0, None, room), libc.wordexp(b"~root $((1+2)) ${HOME:-x}", room, 0)
libc.snprintf(room, 99, b"%2$s %1$d %3$g %3$a", 1, b"two", ctypes.c_double(3.5))
libc.sscanf(b"12 3.5 abc", b"%d %lf %[a-c]", room, room, room), libc.swprintf(room, 99, "%d %s", 1, b"two")
libc.strptime(b"2020-01-02", b"%F", room), libc.realpath(b"/lib/..", room), libc.strfmon(room, 99, b"%n", ctypes.c_double(1))
libc.iconv_open(b"UTF-16", b"ISO-8859-2"), libc.backtrace(room, 9), libc.malloc_trim(0), libc.qsort(room, 50, 8, libc.strcmp)
libc.fopen.restype = ctypes.c_void_p
stream = ctypes.c_void_p(libc.fopen(b"/etc/passwd", b"r,ccs=UTF-8"))
libc.fgetws(room, 99, stream), libc.fseek(stream, 3, 0), libc.fclose(stream)
