# `demo` and `test` use cargo's dev profile, which is optimised, so that one build serves both.

# Every Debian package that building and running need. libosdp's build script runs git.
PACKAGES := build-essential pkg-config clang libclang-dev libopencv-dev opencv-data libfreenect-dev git

# The servers that the tests start.
SERVERS := mosquitto postgresql

# For the pages' tests. One that is on PATH already, from wherever, is left alone.
WEB_TOOLS = $(if $(shell command -v node),,nodejs) $(if $(shell command -v npm),,npm) \
	$(if $(BROWSER_FOUND),,chromium)
BROWSER_FOUND = $(or $(CHROMIUM),$(shell command -v chromium))

# Set by .ci/run, for its linters.
EXTRA_PACKAGES :=

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300
INSTALLED = $(shell dpkg-query --show --showformat='$${Package}:$${db:Status-Status} ' \
	$(PACKAGES) $(EXTRA_PACKAGES) 2>/dev/null)
MISSING = $(filter-out $(patsubst %:installed,%,$(INSTALLED)),$(PACKAGES) $(EXTRA_PACKAGES))

.PHONY: help demo deb deb-deps test test-deb test-web test-deps web-deps build bench soak fit accuracy fuzz deps

help:
	@echo 'make demo      enrol and recognise simulated people; ARGS=--stay leaves the daemon running'
	@echo 'make test      run every test'
	@echo 'make test-web  run only the tests in a browser'
	@echo 'make build     build target/release/depthgate'
	@echo 'make deb       build a Debian package in target/debian'
	@echo 'make test-deb  install, upgrade and remove that package in a booted container'
	@echo 'make bench     time depthgate beside its peers; needs DEPTHGATE_MODELS and micromamba; ARGS names sections'
	@echo 'make soak      load a watched door for 30 minutes; needs DEPTHGATE_MODELS; ARGS="MINUTES PROFILE"'
	@echo 'make fit       fit the shipped numbers again, to the sets in DATA; needs DEPTHGATE_MODELS'
	@echo 'make accuracy  cross-validate every profile on them; ARGS=--channels weighs each channel'
	@echo 'make fuzz      fuzz the parsers for SECONDS (600)'
	@echo 'make deps      install the missing Debian packages, as each of the others does first'

demo: deps
	cargo build --locked
	cargo run --locked --quiet -- models fetch --daemon-only || echo "The demo goes on without the models."
	cargo run --locked --quiet -- demo $(ARGS)

# The unit tests need a build of their own, and see too few faces to repay its full optimisation.
test: test-deps
	cargo test --locked --lib --config 'profile.dev.package.depthgate.opt-level=1'
	cargo test --locked --test it
	cargo test --locked --doc
	$(MAKE) test-web

# With the tests named too, the libraries have the same features, and nothing is built again.
test-web: deps web-deps
	cargo build --locked --bins --test it
	$(if $(BROWSER_FOUND)$(CI),npm test,@echo 'skipped: the tests in a browser need Chromium')

test-deps:
	$(if $(PACKAGES),$(MAKE) deps EXTRA_PACKAGES='$(SERVERS)')

web-deps:
	$(if $(PACKAGES),$(MAKE) deps EXTRA_PACKAGES='$(strip $(WEB_TOOLS))')
	$(if $(BROWSER_FOUND)$(PACKAGES)$(CI),$(MAKE) node_modules)

node_modules: package-lock.json
	npm ci --no-audit --no-fund --ignore-scripts
	touch $@

build: deps
	cargo build --locked --release

deb: build deb-deps
	deploy/package.sh $(or $(CARGO_TARGET_DIR),target)/release/depthgate target/debian

deb-deps:
	$(MAKE) deps EXTRA_PACKAGES='debhelper jq'

test-deb: deb
	$(MAKE) deps EXTRA_PACKAGES='debootstrap systemd-container'
	$(SUDO) tests/package/run.sh target/debian/depthgate_*.deb

DATA := ../shared/data

PEERS := target/peers

bench: test-deps $(PEERS)
	DEPTHGATE_PEERS=$(abspath $(PEERS))/bin/python DEPTHGATE_TEST_DATA=$(abspath $(DATA)) \
		cargo bench --locked --bench speed -- $(ARGS)

# face_recognition's models need the pkg_resources that setuptools 81 dropped.
$(PEERS):
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge \
		face_recognition faiss-cpu scikit-image 'setuptools<81'

soak: deps
	DEPTHGATE_TEST_DATA=$(abspath $(DATA)) cargo bench --locked --bench soak -- $(ARGS)

fit: deps
	cargo run --locked --example fit -- $(DATA)

accuracy: deps
	cargo run --locked --example accuracy -- $(DATA) $(ARGS)

SECONDS := 600

fuzz: deps
	tests/fuzz/run.sh $(SECONDS)

# Elsewhere than on Debian, install the equivalents and pass PACKAGES= to make.
deps:
	$(if $(MISSING),$(APT) update)
	$(if $(MISSING),$(APT) install --yes --no-install-recommends $(MISSING),@:)
