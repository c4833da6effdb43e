# For the src folder of a Redis or Valkey tree: make -C src -f server.mk hllcheck-parts
#
# The tree's own Makefile compiles all of the server but its HyperLogLog file, and links nothing. The
# arguments of those two commands are written down instead, one a line, so that each of our programs
# can add its own: hllcheck-compile.txt, without the source file, and hllcheck-link.txt, without its
# object file. The server's main() becomes hllcheck_server_main(), and its spt_init() can be replaced.
#
# HLLCHECK_FLAGS are for every file, and HLLCHECK_STRING_FLAGS for sds as well.

override MALLOC := libc
override OPTIMIZATION := -O0
override DEBUG :=
override USE_SYSTEMD := no
override BUILD_TLS := no
# KeyDB would ask its maker's site for a message of the day.
override NO_MOTD := yes

# Every object file is made once, so it would be wasted time to list the headers of each.
$(shell touch Makefile.dep)
include Makefile

hllcheck_server := $(firstword $(SERVER_NAME) $(REDIS_SERVER_NAME))

# These are private to their targets, so that the tree does not take them for changed settings.
# Stacks name each file as it is in the user's tree.
%.o: private FINAL_CFLAGS += $(HLLCHECK_FLAGS) -fcommon '-fdebug-prefix-map=$(realpath ..)/='
%.o: private FINAL_CXXFLAGS += $(HLLCHECK_FLAGS) '-fdebug-prefix-map=$(realpath ..)/='
sds.o: private FINAL_CFLAGS += $(HLLCHECK_STRING_FLAGS)
# Optimising only what every command passes through keeps the build short.
hllcheck_hot := acl adlist ae blocked cluster_slot_stats commandlog connection db dict hashtable kvstore \
  memory_prefetch monotonic multi networking notify object rax sds server siphash slowlog socket t_string \
  tracking unix util zmalloc
$(addsuffix .o,$(hllcheck_hot)): private FINAL_CFLAGS += -O1 -fno-optimize-sibling-calls

hyperloglog.o: private override CC = printf '%s\n' >hllcheck-compile.all
hyperloglog.o: private override CXX = $(CC)
$(hllcheck_server): private override CC = printf '%s\n' >hllcheck-link.all
$(hllcheck_server): private override CXX = $(CC)

hllcheck-parts: $(hllcheck_server)
	for command in compile link; do \
	  sed -e '/^-o$$/,+1d' -e '/^-c$$/d' -e '/^-MMD$$/d' -e '/^hyperloglog\./d' \
	    hllcheck-$$command.all >hllcheck-$$command.txt || exit; done
	for object in $$(nm -A --defined-only *.o | sed -n 's/:.* [TW] main$$//p'); do \
	  objcopy --redefine-sym main=hllcheck_server_main $$object || exit; done
	if [ -f setproctitle.o ]; then objcopy --weaken-symbol=spt_init setproctitle.o; fi
	touch $@
