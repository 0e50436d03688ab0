EXTENSION = ufl_qa
EXTENSION_VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)
MODULE_big = ufl_qa
PG_CONFIG ?= pg_config
# The core's objects serve every server; the others are kept by release.
SERVER_BUILD := build/$(word 2,$(shell $(PG_CONFIG) --version))

CORE_SOURCES := $(sort $(shell find src/core -name '*.cc'))
SERVER_SOURCES := $(sort $(shell find src/pg -name '*.cc'))
UNIT_SOURCES := $(sort $(shell find tests/unit -name '*.cc'))
FUZZ_SOURCES := $(CORE_SOURCES) src/pg/catalog/options.cc src/pg/query/cofactors/packed_options.cc \
	$(wildcard tests/fuzz/*.cc)
CORE_OBJECTS = $(CORE_SOURCES:%.cc=build/%.o)
SERVER_OBJECTS = $(SERVER_SOURCES:%.cc=$(SERVER_BUILD)/%.o)
UNIT_OBJECTS = $(UNIT_SOURCES:%.cc=build/%.o)
FUZZ_OBJECTS = $(FUZZ_SOURCES:%.cc=build/fuzz/%.o)
GENERATED := $(patsubst %.fbs,build/%_generated.h,$(shell find src -name '*.fbs')) build/src/version_generated.h

OBJS = $(CORE_OBJECTS) $(SERVER_OBJECTS)
# A session's first query waits for the loader, which is slow to find the C++ library's symbols.
SHLIB_LINK = -l:libstdc++.a -lm -Wl,--gc-sections,--version-script=src/pg/exports.map
DATA_built = sql/$(EXTENSION)--$(EXTENSION_VERSION).sql
REGRESS = $(sort $(basename $(notdir $(filter-out sql/$(EXTENSION)--%,$(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale
EXTRA_CLEAN = build

override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# A server that was built elsewhere may name compilers that are not here, and their options.
ifeq ($(shell command -v $(firstword $(CXX))),)
CC = cc
CXX = c++
override CFLAGS =
endif

# Contracting a * b + c would break the exact transformations of double-double arithmetic.
CORE_FLAGS = -std=c++20 -ffp-contract=off -Isrc -Ibuild/src -isystem /usr/include/eigen3 \
	-DEIGEN_DONT_PARALLELIZE -DXXH_INLINE_ALL -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
SERVER_FLAGS = -isystem $(includedir_server) $(filter-out -I. -I./ -I$(includedir_server),$(CPPFLAGS)) \
	-idirafter src/pg/backend/glibc -fno-strict-aliasing -fwrapv
OPTIMIZE ?= -O2 -g1 -fno-omit-frame-pointer -fstack-protector-strong

# Only the server layer sees the server's headers.
$(SERVER_OBJECTS): LAYER_FLAGS = $(SERVER_FLAGS)
# The loops over rows need the vectorizer, which -O2 hardly runs.
build/src/core/table/%.o build/src/core/join/%.o build/src/core/estimate/joins/%.o \
	build/src/core/regress/%.o $(SERVER_BUILD)/src/pg/query/scan/%.o: \
	OPTIMIZE += -O3 -funroll-loops

define COMPILE
@mkdir -p $(@D)
$(CXX) $(CORE_FLAGS) $(LAYER_FLAGS) $(OPTIMIZE) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@
endef
build/%.o: %.cc | $(GENERATED)
	$(COMPILE)
$(SERVER_BUILD)/%.o: %.cc | $(GENERATED)
	$(COMPILE)

# A change of server links the library again.
ifneq ($(file <build/server),$(bindir))
.PHONY: build/server
endif
$(shlib): build/server src/pg/exports.map
build/server:
	@mkdir -p $(@D) && echo '$(bindir)' > $@

build/src/version_generated.h: $(EXTENSION).control
	@mkdir -p $(@D) && echo '#define UFL_VERSION "$(EXTENSION_VERSION)"' > $@

build/%_generated.h: %.fbs
	flatc --cpp --scoped-enums -o $(@D) $<

$(DATA_built): $(sort $(wildcard sql/install/*.sql))
	cat $^ > $@

build/unit_tests: $(CORE_OBJECTS) $(UNIT_OBJECTS)
	$(CXX) $^ -o $@ -lgtest -lgtest_main -lrapidcheck -pthread

# Only scripts/bench loads this.
build/true_counts.so: LAYER_FLAGS = $(SERVER_FLAGS)
build/true_counts.so: $(SERVER_BUILD)/tests/bench/true_counts.o build/server
	$(CXX) -shared $< -o $@

build/fuzz/%: CXX = clang++-16
build/fuzz/%: OPTIMIZE = -O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
build/fuzz/%.o: %.cc | $(GENERATED)
	$(COMPILE)
build/fuzz/fuzzer: $(FUZZ_OBJECTS)
	$(CXX) $(OPTIMIZE) $^ -o $@

# The workbench needs no build. `make install WORKBENCH=no` leaves it out.
WORKBENCH ?= yes
WORKBENCH_HOME = $(datadir)/ufl_qa-workbench
ifeq ($(WORKBENCH),yes)
install: install-workbench
uninstall: uninstall-workbench
endif

install-workbench: uninstall-workbench
	$(MKDIR_P) '$(DESTDIR)$(WORKBENCH_HOME)' '$(DESTDIR)$(bindir)'
	tar -c -C src --exclude=__pycache__ --exclude='*.json' --exclude='*.ts' --mode=a+rX,go-w workbench | \
		tar -x -C '$(DESTDIR)$(WORKBENCH_HOME)' --no-same-owner --same-permissions
	ln -sr '$(DESTDIR)$(WORKBENCH_HOME)/workbench/ufl_qa-workbench' '$(DESTDIR)$(bindir)'

uninstall-workbench:
	rm -rf '$(DESTDIR)$(WORKBENCH_HOME)' '$(DESTDIR)$(bindir)/ufl_qa-workbench'

unit: build/unit_tests
	RC_PARAMS=seed=1 $< --gtest_brief=1

# What is committed, as PGXN takes it.
dist:
	@mkdir -p build
	git archive --prefix=$(EXTENSION)-$(EXTENSION_VERSION)/ -o build/$(EXTENSION)-$(EXTENSION_VERSION).zip HEAD

generated: $(GENERATED)

print-tidy-flags:
	@echo $(CORE_FLAGS) $(SERVER_FLAGS)

.PHONY: install-workbench uninstall-workbench unit dist generated print-tidy-flags

-include $(OBJS:.o=.d) $(UNIT_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d)
