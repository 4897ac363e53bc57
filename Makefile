EXTENSION = dbt_state
EXTVERSION = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

MODULE_big = dbt_state
SOURCES = $(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c))
OBJS = $(SOURCES:.c=.o)

SQL_TOPICS = sql/header.sql $(sort $(filter-out sql/header.sql sql/$(EXTENSION)--%,$(wildcard sql/*.sql)))
DATA = $(wildcard sql/$(EXTENSION)--*--*.sql)
DATA_built = sql/$(EXTENSION)--$(EXTVERSION).sql

TESTS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
# A test whose name begins with since17_ needs PostgreSQL 17, and so on.
TOO_NEW = $(foreach version,17 18,$(shell [ $(MAJORVERSION) -ge $(version) ] || echo since$(version)_%))
REGRESS = setup $(filter-out setup cluster_% $(TOO_NEW),$(TESTS))
REGRESS_OPTS = --inputdir=test --outputdir=. --encoding=UTF8 --no-locale

PG_CONFIG ?= pg_config
# As system headers, Postgres's own stay out of the warnings.
PG_CPPFLAGS = -Isrc -isystem $(includedir_server)
# Where scripts/install-packages leaves those headers if it cannot install them.
PG_CPPFLAGS += $(addprefix -isystem ,$(wildcard build/unpacked/*$(includedir_server)))
PG_CFLAGS = -Wextra -fvisibility=hidden -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d)

# Nothing here gains from being inlined by the JIT, so do without clang.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Objects for another server or other flags must not be reused.
BUILD_FLAGS = $(bindir) $(CC) $(CFLAGS)
$(OBJS): build/flags
build/flags: FORCE
	@mkdir -p build && echo '$(BUILD_FLAGS)' | cmp -s - $@ || echo '$(BUILD_FLAGS)' > $@
.PHONY: FORCE
-include $(OBJS:.o=.d)

$(DATA_built): $(SQL_TOPICS)
	cat $^ > $@

# These tests need the further servers of "CLUSTER=1 scripts/with-server".
clustercheck:
	$(pg_regress_installcheck) $(REGRESS_OPTS) setup $(filter cluster_%,$(TESTS))

VERSIONS = 14 15 16 17 18
versioncheck:
	scripts/test-versions $(VERSIONS)

sanitizecheck:
	scripts/test-sanitized

cituscheck:
	test/with-citus test/check-citus

assertcheck:
	scripts/test-asserted

FUZZ_SECONDS = 600
fuzzcheck:
	test/fuzz/run json $(FUZZ_SECONDS)
	test/fuzz/run selector $(FUZZ_SECONDS)

dist:
	git archive --format zip --prefix $(EXTENSION)-$(EXTVERSION)/ --output $(EXTENSION)-$(EXTVERSION).zip HEAD

wheels:
	scripts/build-wheels

PACKAGES = git engine pgxn wheel debian
packagecheck:
	for kind in $(PACKAGES); do scripts/with-server test/check-package $$kind || exit; done

# These run on a throwaway server, and install dbt under build/.
RUN_PYTHON = PYTHONPATH=test scripts/with-server python3 -m

fixtures:
	$(RUN_PYTHON) fixtures.regenerate
	$(RUN_PYTHON) fixtures.cafe

livecheck:
	$(RUN_PYTHON) live.main $(LIVE)

e2echeck:
	$(RUN_PYTHON) live.end_to_end $(E2E)

connectcheck:
	scripts/install-command
	PYTHONPATH=test scripts/with-server build/command/bin/python -m live.connections

hiddencheck:
	$(RUN_PYTHON) live.hidden_changes

CHAINS = 300
impactcheck:
	$(RUN_PYTHON) impact.main --chains $(CHAINS)

previewcheck:
	$(RUN_PYTHON) impact.preview --chains $(CHAINS)
	$(RUN_PYTHON) impact.needs --chains $(CHAINS)

BOTH_WAYS = PYTHONPATH=test build/venv/from-wheels/bin/python -m engine.main
enginecheck:
	scripts/install-wheels
	scripts/with-server sh -c '$(BOTH_WAYS) $(ENGINE)'
	test/with-wheels test/check-engine

# The warehouse is another version than the engine, with another locale and the types of extensions.
farcheck:
	scripts/install-wheels
	COMMAND='$(BOTH_WAYS) --icu-locale sv --extensions citext postgis vector $(ENGINE)' \
		PACKAGES='postgis pgvector' scripts/test-versions 18

gatecheck:
	$(RUN_PYTHON) gate.main $(GATE)

# An ANALYZE at a chance moment changes plans, and so the order of rows that tie.
replay:
	SERVER_OPTIONS='-c autovacuum=off' $(RUN_PYTHON) replay.main $(REPLAY)

bench:
	CLUSTER=1 SERVER_OPTIONS='-c shared_buffers=4GB -c max_wal_size=8GB' $(RUN_PYTHON) bench.main $(BENCH)

citusbench:
	PYTHONPATH=test test/with-citus python3 -m bench.citus

.PHONY: cituscheck citusbench clustercheck versioncheck sanitizecheck assertcheck fuzzcheck dist wheels packagecheck
.PHONY: fixtures livecheck e2echeck connectcheck hiddencheck impactcheck previewcheck gatecheck replay bench
.PHONY: enginecheck farcheck

tidy: $(SOURCES:%=tidy/%)
tidy/%: %
	@out=$$(clang-tidy --quiet $< -- $(CPPFLAGS:-I$(includedir_server)=) 2>&1) || { echo "$$out"; exit 1; }

.PHONY: tidy
