# make            the program, both libraries and the manual page, in build/
# make MPI=1      the same, for training on several machines: see docs/mpi.md
# make check      the tests (SUITE=conv runs one suite)
# make sanitize   the tests under ASan and UBSan
# make lint       clang-format and clang-tidy
# make fuzz       each target in tests/fuzz (FUZZ=idx runs one), for FUZZ_SECONDS
# make install    and uninstall: see docs/install.md
# make dist       a tarball of the last commit

BUILD ?= build
CFLAGS ?= -O3 -g
OPENMP ?= -fopenmp
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
CLANG ?= clang-22
CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
MPI_PACKAGE ?= mpi-c
WITH_MPI := $(filter 1,$(MPI))
GROUP := src/base/group_$(if $(WITH_MPI),mpi,alone).c
PACKAGES := openblas libpng libjpeg libexif libarchive zimg jansson zlib $(if $(WITH_MPI),$(MPI_PACKAGE))
VERSION := $(shell sed -n 's/.*NICEGAN_VERSION "\(.*\)"/\1/p' include/nicegan.h)
MACHINE := $(shell $(CC) -dumpmachine)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

# Complaints are expanded only in recipes, so that clean, dist and uninstall need no package.
pkg_config = $(shell $(PKG_CONFIG) $1 2>/dev/null)
missing = $(strip $(foreach name,$1,$(if $(call pkg_config,--modversion $(name)),,$(name))))
complain = $(if $1,$(error $(if $(call pkg_config,--version),$(PKG_CONFIG) cannot find $1,$(PKG_CONFIG) \
    is missing). scripts/check installs what is needed, and docs/install.md lists the packages))
MISSING := $(call missing,$(PACKAGES))
TOO_OLD := $(shell $(CC) -E scripts/compiler.c >/dev/null 2>&1 || echo yes)
check_compiler = $(if $(TOO_OLD),$(error $(CC) is not GCC 16 or Clang 22, or later. Name one with CC=))

# No fast-math. The two -fno flags change no value; they let loops with sqrt or ?: vectorise.
# Without -Wno-pass-failed, clang warns of each `omp simd` loop that it leaves scalar.
LANGUAGE := -std=c23 -D_DEFAULT_SOURCE -D_DARWIN_C_SOURCE -Iinclude -Isrc $(OPENMP) \
            $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(PACKAGES)))
COMPILE = $(call complain,$(MISSING))$(CC) $(LANGUAGE) -fPIC -fvisibility=hidden \
          -Wall -Wextra -Wshadow -Wno-pass-failed $(WERROR) \
          -fno-math-errno -fno-trapping-math -ffp-contract=off $(CPPFLAGS) $(CFLAGS) -MMD -MP
LIBS := $(call pkg_config,--libs $(PACKAGES)) -lm
LINK = $(CC) $(OPENMP) $(CFLAGS) $(LDFLAGS)

# GCC's and Clang's objects need different OpenMP libraries, so another compiler builds all anew.
COMPILER_MARK := $(BUILD)/cc_$(firstword $(shell (echo $(CC); $(CC) --version) 2>&1 | cksum)).mark
OPENMP_LIBRARY := $(if $(findstring clang,$(shell $(CC) --version 2>&1)),-lomp,$(OPENMP))

# The kernels are compiled once for each variant: see docs/architecture.md.
KERNELS := $(wildcard src/kernels/common/*.c)
PLAIN := f64 f32
TUNED := portable $(if $(filter x86_64%,$(MACHINE)),avx2 avx512)
FLAGS_f64 := -DREAL_BITS=64
FLAGS_portable := -ffp-contract=fast
FLAGS_avx2 := -ffp-contract=fast -mavx2 -mfma
FLAGS_avx512 := $(FLAGS_avx2) -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512

define variant
VARIANT_OBJECTS += $(patsubst src/kernels/%.c,$(BUILD)/$1/%.o,$(KERNELS) $(wildcard src/kernels/$2/*.c))
$(BUILD)/$1/%.o: src/kernels/%.c Makefile $(COMPILER_MARK)
	@mkdir -p $$(@D)
	$$(COMPILE) -DVARIANT=$1 $(FLAGS_$1) -c $$< -o $$@
endef

# Only what nicegan.h declares is visible. Apple's linker makes the rest local by itself.
ifeq ($(findstring darwin,$(MACHINE)),)
SHARED_LINK := libnicegan.so
SHARED := libnicegan.so.0
SHARED_FLAGS := -shared -Wl,-soname,$(SHARED)
LOCALIZE := $(OBJCOPY) --localize-hidden
else
SHARED_LINK := libnicegan.dylib
SHARED := libnicegan.0.dylib
SHARED_FLAGS := -dynamiclib -install_name "$(LIBDIR)/$(SHARED)"
LOCALIZE := :
endif

.PHONY: all check sanitize fuzz run-fuzzers lint format install uninstall dist clean
.DELETE_ON_ERROR:
all: $(addprefix $(BUILD)/,nicegan libnicegan.a $(SHARED) nicegan.1)

$(foreach name,$(PLAIN),$(eval $(call variant,$(name),plain)))
$(foreach name,$(TUNED),$(eval $(call variant,$(name),tuned)))

objects = $(patsubst %.c,$(BUILD)/%.o,$1)
sources = $(filter-out src/base/group_%.c,$(wildcard $1)) $(GROUP)
LIBRARY_OBJECTS := $(call objects,$(filter-out src/cli/%,$(call sources,src/*/*.c))) $(VARIANT_OBJECTS)
CLI_OBJECTS := $(call objects,$(wildcard src/cli/*.c))
TEST_OBJECTS := $(call objects,$(wildcard tests/*.c))

$(BUILD)/%.o: %.c Makefile $(COMPILER_MARK)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(COMPILER_MARK):
	@$(check_compiler)mkdir -p $(@D) && rm -f $(BUILD)/cc_*.mark && touch $@

# When MPI changes, so does this mark. Then the group's object is new, and all is linked again.
GROUP_MARK := $(BUILD)/$(notdir $(GROUP:.c=.mark))
$(call objects,$(GROUP)): $(GROUP_MARK)
$(GROUP_MARK):
	@mkdir -p $(@D) && rm -f $(BUILD)/group_*.mark && touch $@

# For the program and the tests, which call more than the public functions.
$(BUILD)/internal.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

# One object, so that its inner names can be local and never collide with a user's.
$(BUILD)/libnicegan.a: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/libnicegan.o
	$(LOCALIZE) $(BUILD)/libnicegan.o
	rm -f $@
	$(AR) qcs $@ $(BUILD)/libnicegan.o

$(BUILD)/$(SHARED): $(LIBRARY_OBJECTS)
	$(LINK) $(SHARED_FLAGS) $^ $(LIBS) -o $@

$(BUILD)/nicegan: $(CLI_OBJECTS) $(BUILD)/internal.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/nicegan.1: $(BUILD)/nicegan scripts/manual
	scripts/manual $< >$@

$(BUILD)/tests/%.o: COMPILE += $(call complain,$(call missing,check))$(call pkg_config,--cflags check)
SUITES := $(sort $(wildcard tests/test_*.c))
EACH_SUITE := '-DEACH_SUITE(X)=$(patsubst tests/test_%.c,X(%),$(SUITES))'
$(BUILD)/tests/main.o: COMPILE += $(EACH_SUITE)
$(BUILD)/tests/main.o: $(SUITES)
$(BUILD)/check: $(TEST_OBJECTS) $(BUILD)/internal.a
	$(LINK) $^ $(LIBS) $(call pkg_config,--libs check) -o $@

# The kernels' suite alone, which needs no package but OpenBLAS and Check: see tests/neon.sh.
KERNEL_TEST_OBJECTS := $(call objects,tests/neon/main.c tests/test_kernels.c)
$(BUILD)/check-kernels: $(KERNEL_TEST_OBJECTS) $(VARIANT_OBJECTS) \
                        $(call objects,$(call sources,src/base/*.c src/kernels/*.c))
	$(LINK) $^ $(LIBS) $(call pkg_config,--libs check) -o $@

# See tests/mpi.sh.
RANKS_TEST_OBJECTS := $(call objects,tests/mpi/main.c)
$(BUILD)/check-ranks: $(RANKS_TEST_OBJECTS) $(BUILD)/internal.a
	$(LINK) $^ $(LIBS) -o $@

check: $(BUILD)/check $(BUILD)/nicegan
	NICEGAN_PROGRAM=$(BUILD)/nicegan $(if $(SUITE),CK_RUN_SUITE=$(SUITE)) $(BUILD)/check

# A process for each suite, so that make -j shares them out. Idle threads sleep, to leave the cores free.
# The longest starts first.
SUITE_RUNS := suite/train $(patsubst tests/test_%.c,suite/%,$(SUITES))
suite/%: $(BUILD)/check $(BUILD)/nicegan
	@NICEGAN_PROGRAM=$(BUILD)/nicegan CK_RUN_SUITE=$* OMP_WAIT_POLICY=passive $(BUILD)/check

# At -O1, GCC's sanitized kernels are much slower: the training tests take twice as long.
SANITIZE := -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	$(MAKE) $(if $(SUITE),suite/$(SUITE),$(SUITE_RUNS)) BUILD=$(BUILD)/sanitize CFLAGS="$(SANITIZE)"

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 120
fuzz:
	$(MAKE) run-fuzzers BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link"

$(BUILD)/fuzz-%: tests/fuzz/%.c $(call objects,$(call sources,src/base/*.c src/io/*.c))
	$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBS) -o $@

# FUZZ_SEEDS may name folders of sample files.
run-fuzzers: $(addprefix $(BUILD)/fuzz-,$(FUZZ))
	for fuzzer in $^; do mkdir -p $$fuzzer.corpus && \
	    $$fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -len_control=0 \
	        -dict=tests/fuzz/words.dict -artifact_prefix=$$fuzzer. \
	        $$fuzzer.corpus $(FUZZ_SEEDS) || exit; done

C_SOURCES := $(wildcard src/*/*.c src/*/*/*.c tests/*.c tests/*/*.c)
C_FILES := $(C_SOURCES) $(wildcard include/*.h src/*/*.h src/*/*/*.h tests/*.h)

lint: $(addprefix tidy/,$(C_SOURCES))
	$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

tidy/%:
	@$(CLANG_TIDY) --quiet $* -- $(LANGUAGE) $(patsubst -I%,-isystem %,$(call pkg_config,--cflags $(MPI_PACKAGE))) \
	    -DVARIANT=portable $(EACH_SUITE)

format:
	$(CLANG_FORMAT) -i $(C_FILES)

GOLDENS := $(wildcard golden/*)
bin = "$(DESTDIR)$(BINDIR)"
lib = "$(DESTDIR)$(LIBDIR)"
headers = "$(DESTDIR)$(INCLUDEDIR)"
man = "$(DESTDIR)$(DATADIR)/man/man1"
share = "$(DESTDIR)$(DATADIR)/nicegan"

# Libs.private and not Requires.private, because Fedora's OpenBLAS has no pkg-config file.
install: all
	install -d $(bin) $(lib)/pkgconfig $(headers) $(man) $(share)/golden
	install -m 755 $(BUILD)/nicegan $(bin)
	install -m 755 $(BUILD)/$(SHARED) $(lib)
	ln -sf $(SHARED) $(lib)/$(SHARED_LINK)
	install -m 644 $(BUILD)/libnicegan.a $(lib)
	install -m 644 include/nicegan.h $(headers)
	install -m 644 $(BUILD)/nicegan.1 $(man)
	install -m 644 LICENSE $(share)
	$(if $(GOLDENS),install -m 644 $(GOLDENS) $(share)/golden)
	printf '%s\n' 'libdir=$(LIBDIR)' 'includedir=$(INCLUDEDIR)' \
	    'goldendir=$(DATADIR)/nicegan/golden' '' 'Name: nicegan' \
	    'Description: GAN training with NICE on the CPU' 'Version: $(VERSION)' \
	    'Cflags: -I"$${includedir}"' 'Libs: -L"$${libdir}" -lnicegan' \
	    'Libs.private: $(strip $(OPENMP_LIBRARY) $(LDFLAGS) $(LIBS))' >$(lib)/pkgconfig/nicegan.pc
	chmod 644 $(lib)/pkgconfig/nicegan.pc

uninstall:
	rm -f $(bin)/nicegan $(headers)/nicegan.h $(man)/nicegan.1 $(share)/LICENSE \
	    $(addprefix $(lib)/,$(SHARED) $(SHARED_LINK) libnicegan.a pkgconfig/nicegan.pc) \
	    $(addprefix $(share)/,$(GOLDENS))
	rmdir $(share)/golden $(share) 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=nicegan-$(VERSION)/ --output=$(BUILD)/nicegan-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(CLI_OBJECTS) $(TEST_OBJECTS) $(KERNEL_TEST_OBJECTS) \
                              $(RANKS_TEST_OBJECTS))
