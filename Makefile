# One set of compiler flags, so that tests, lint and the image share a build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)
# A CPU profile guides the compiler in what is shipped or timed, unless PGO is off.
# Under the name default.pgo, it would make go run and go test compile everything twice.
PROFILE := cmd/tranche/cpu.pgo
PGO ?= $(CURDIR)/$(PROFILE)
image dist deploy bench-data bench-readers bench-web: GOFLAGS += -pgo=$(PGO)

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

CONTROLLER_GEN_VERSION := 0.23.0
DUCKDB_VERSION := 1.5.1
GOLANGCI_LINT_VERSION := 2.12.2
HELM_VERSION := 4.2.0
KUSTOMIZE_VERSION := 5.8.1
SETUP_ENVTEST_VERSION := 0.25.3
SLING_VERSION := 1.4.11
KUBERNETES_VERSION := 1.34

# Each tool has a directory named after its version, so raising one fetches it again.
BIN := $(CURDIR)/bin
CONTROLLER_GEN := $(BIN)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(BIN)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
# The linter's cache holds file paths, so one that two checkouts share reports on the other's files.
export GOLANGCI_LINT_CACHE := $(BIN)/golangci-lint-cache
KUSTOMIZE := $(BIN)/kustomize-$(KUSTOMIZE_VERSION)/bin/kustomize
export HELM := $(BIN)/helm-$(HELM_VERSION)/bin/helm
ENVTEST := $(BIN)/envtest-$(KUBERNETES_VERSION)
MICROMAMBA := $(shell command -v micromamba)
# Without micromamba, the benchmark uses the duckdb on the PATH.
DUCKDB := $(if $(MICROMAMBA),$(BIN)/duckdb-$(DUCKDB_VERSION)/bin/duckdb)
# Its makers' package for one platform holds the program. Elsewhere, the benchmark uses the sling on the PATH.
SLING := $(if $(filter Linux,$(shell uname)),$(BIN)/sling-$(SLING_VERSION)/sling)
# $(call pinned,DIRECTORY,MODULE) is the version of a controller that hack/controllers names.
pinned = $(shell awk '{ sub(/^require /, "") } $$1 == "$(2)" && $$2 { print substr($$2, 2) }' hack/controllers/$(1)/go.mod)
export SOURCE_CONTROLLER := $(BIN)/source-controller-$(call pinned,flux,github.com/fluxcd/source-controller)/source-controller
export KUSTOMIZE_CONTROLLER := $(BIN)/kustomize-controller-$(call pinned,flux,github.com/fluxcd/kustomize-controller)/kustomize-controller
export ARGOCD := $(BIN)/argocd-$(call pinned,argocd,github.com/argoproj/argo-cd/v3)/argocd
export KUEUE := $(BIN)/kueue-$(call pinned,kueue,sigs.k8s.io/kueue)/kueue
COUNTERPARTS := $(BIN)/counterparts/installed.txt
NODE_MODULES := web/node_modules/.package-lock.json
WEB_SCRIPTS := web/built/build.js
export KUBEBUILDER_ASSETS := $(or $(KUBEBUILDER_ASSETS),$(ENVTEST)/bin)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
ARCH ?= $(shell go env GOARCH)
# No registry answers to this name, so a cluster can only run the image that was loaded into it.
LOCAL_IMG := localhost/tranche:dev
IMAGE = go run ./cmd/tranche-image --version $(VERSION) --add operator=./cmd/operator
# What `make dist` builds for. Each is a whole compilation, and those of Linux also go into the image.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# `make lint` runs vet. Under go test it would analyze every dependency a second time.
# Many tests run a program that they build, whose changes go's cache of results would miss.
GO_TEST := go test -vet=off -count=1
JOBS ?= 1000
TRIALS ?= 1000
EARLY_TRIALS ?= $(TRIALS)
TABLE_TRIALS ?= $(TRIALS)
CORRECTION_TRIALS ?= $(TRIALS)
KAFKA_TRIALS ?= $(TRIALS)
CLUSTER_TRIALS ?= 50
SCHEDULES ?= 100000
SEED ?= 0

# $(call tagged,TAG) lists the packages that have tests behind a build tag.
tagged = $(sort $(dir $(shell grep -rlE --include='*_test.go' --exclude-dir={bin,node_modules} '^//go:build .*\b$(1)\b' .)))
packages = $(patsubst $(CURDIR)/%,./%/,$(shell go list -f '{{.Dir}}' ./...))

# The race detector runs the tests of each package that starts a goroutine or, if it has none, those of its importers.
GOROUTINE := ^[[:space:]]*go [[:alpha:]]|\.Go\(|time\.AfterFunc\(
matching = $(dir $(shell grep -rlE --include='*.go' --exclude-dir={bin,node_modules,test,testenv} '$(1)' .))
tested = $(dir $(wildcard $(1:=*_test.go)))
# The packages in UNRACED run without it.
raced = $(if $(CC_FOUND),$(filter-out $(UNRACED),$(sort $(foreach p,$(sort $(call matching,$(GOROUTINE))), \
	$(or $(call tested,$p),$(call tested,$(call matching,/tranche/$(p:./%/=%)")))))))
CC_FOUND := $(shell command -v "$$(go env CC)")
RACE_TEST := CGO_ENABLED=1 $(GO_TEST) -timeout 20m -race -short
# What -short skips has no use for the race detector, so those packages also run without it.
only_raced = $(filter-out $(call matching,testing\.Short),$(raced))
RACED_SERVICES := -tags services -run '^TestPostgres[A-Z]' ./runner/connector/sql
# $(call manifests,IMAGE) prints everything that installs the operator.
manifests = $(KUSTOMIZE) build config/default | sed 's|$(LOCAL_IMG)|$(1)|'

.PHONY: help generate test test-services proof conformance chaos chaos-processes chaos-cluster e2e gitops lint bench bench-data bench-cluster image dist deploy tools counterparts
.PHONY: test-unraced test-raced test-services-unraced test-services-raced compile-raced
.PHONY: web screenshots test-browser lint-web bench-all bench-readers bench-report bench-web profile

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

generate: $(CONTROLLER_GEN) ## Write the CRDs, RBAC rules, field reference and deep-copy code
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd/bases
	go run ./config/crd/trim config/crd/bases/tranche.dev_batchjobs.yaml
	go run ./config/crd/schemas
	go run ./config/crd/reference >docs/reference/fields.md
	$(CONTROLLER_GEN) rbac:roleName=operator paths=./internal/controller/... output:rbac:dir=config/rbac

web: $(WEB_SCRIPTS) ## Write the web view's types and its bundle; needs Node
	go run ./internal/web/typegen >web/src/model.ts
	cd web && node built/build.js

screenshots: $(WEB_SCRIPTS) ## Take the manual's pictures of the web view; needs Node and Chromium
	go build -o $(BIN)/built/ ./cmd/tranche ./examples/week
	cd web && TRANCHE=$(BIN)/built/tranche WEEK=$(BIN)/built/week node built/screenshot.js

test: test-unraced test-raced ## Run the unit and envtest tests

# With SERVICES=later, it leaves out the packages that test-services runs whole.
test-unraced: $(COUNTERPARTS) $(KUBEBUILDER_ASSETS)/kube-apiserver
	$(GO_TEST) $(filter-out $(only_raced) $(if $(SERVICES),$(call tagged,services)),$(packages))
	cd test/gitops && $(GO_TEST) ./...

test-raced: $(COUNTERPARTS) $(KUBEBUILDER_ASSETS)/kube-apiserver
	$(if $(CC_FOUND),$(RACE_TEST) $(raced),@echo "The race detector needs a C compiler; not run.")

test-services: test-services-unraced test-services-raced ## Run the tests that need real servers

test-services-unraced: $(COUNTERPARTS) $(KUBEBUILDER_ASSETS)/kube-apiserver
	hack/servers/run all -- $(GO_TEST) -timeout 20m -tags services $(call tagged,services)

test-services-raced: $(COUNTERPARTS)
	$(if $(CC_FOUND),hack/servers/run postgres pgbouncer mariadb -- env $(RACE_TEST) $(RACED_SERVICES))

# Fills the build cache for the race detector's tests, and runs none.
compile-raced:
	$(if $(CC_FOUND),$(RACE_TEST) -exec true $(raced) >/dev/null && $(RACE_TEST) -exec true $(RACED_SERVICES) >/dev/null)

test-browser: $(WEB_SCRIPTS) $(KUBEBUILDER_ASSETS)/kube-apiserver ## Test the web view in headless Chromium; needs Node
	$(GO_TEST) -parallel 3 -tags browser ./test/web

proof: ## Check the protocol's model, and run its code through SCHEDULES schedules; needs spin and a C compiler
	$(GO_TEST) -timeout 1h -v -tags proof ./test/proof -schedules $(SCHEDULES) -seed $(SEED)

conformance: ## Compare JOBS random jobs with Spring Batch; needs a JDK and Maven
	$(GO_TEST) -timeout 30m -v -tags conformance ./test/conformance -jobs $(JOBS)

chaos: chaos-processes chaos-cluster ## Run the fault campaign; needs root and the cluster of e2e

chaos-processes: $(KUBEBUILDER_ASSETS)/kube-apiserver
	hack/servers/run kafka -- $(GO_TEST) -timeout 3h -v -parallel 6 -tags chaos ./test/chaos -trials $(TRIALS) -early $(EARLY_TRIALS) \
		-tables $(TABLE_TRIALS) -corrections $(CORRECTION_TRIALS) -kafka $(KAFKA_TRIALS) -people $(TRIALS) -scale $(TRIALS)

chaos-cluster:
	$(GO_TEST) -timeout 1h -v -tags e2e ./test/e2e -run 'FaultsOnTheCluster|ANightOfJobs' -trials $(CLUSTER_TRIALS) -days 7

e2e: $(HELM) ## Test each way of installing, and then dist/install.yaml on the cluster in KUBECONFIG
	$(GO_TEST) -timeout 30m -v -p 1 -tags e2e $(call tagged,e2e)

gitops: $(SOURCE_CONTROLLER) $(KUSTOMIZE_CONTROLLER) $(ARGOCD) $(KUEUE) ## Let Flux, Argo CD and Kueue manage Tranche, on clusters that CLUSTER_TOOL makes
	$(MAKE) image IMG=
	hack/servers/run valkey -- $(GO_TEST) -timeout 1h -v -tags gitops ./test/controllers $(GITOPSFLAGS)

lint: lint-web $(GOLANGCI_LINT) $(CONTROLLER_GEN) ## Check style, types, import rules, generated files and go.mod
	$(GOLANGCI_LINT) run
	go vet -tags services,e2e,conformance,chaos,proof,browser,gitops ./...
	$(GO_TEST) ./test/imports
	hack/check-generated BIN=$(BIN)
	go tool preprofile -i $(PROFILE) >/dev/null
	go mod tidy -diff
	cd test/gitops && $(GOLANGCI_LINT) run && go vet ./... && go mod tidy -diff

lint-web: $(WEB_SCRIPTS)
	cd web && npm run -s lint
	hack/check-web

# One after the other, even with -j.
bench: ## Time loads, exports, conversions, file readers and the operator; SAMPLES=<directory> keeps the samples
	$(MAKE) bench-data
	$(MAKE) bench-readers
	$(MAKE) bench-cluster

bench-all: ## Run every benchmark
	$(MAKE) bench ALL=yes
	$(MAKE) bench-web

ALL :=
SAMPLES :=
bench-data: $(DUCKDB) $(SLING) ## Time Tranche beside psql, LOAD DATA, DuckDB, Spring Batch, pgloader and Sling
	PATH="$(subst / ,:,$(dir $(DUCKDB) $(SLING)) )$$PATH" hack/servers/run postgres mariadb $(if $(ALL),kafka) -- \
		go run ./bench $(if $(ALL),-all -rows 2000000) -save '$(SAMPLES)' $(BENCHFLAGS)

bench-readers: ## Time the file readers
	go run ./bench/readers -save '$(SAMPLES)' $(READERFLAGS)

bench-report: ## Print the tables for all the runs in SAMPLES, and draw the manual's chart
	$(if $(SAMPLES),,$(error Name the directory: make bench-report SAMPLES=samples))
	go run ./bench -report '$(SAMPLES)' -chart docs/performance.svg
	go run ./bench/readers -report '$(SAMPLES)'
	go run ./bench/cluster -report '$(SAMPLES)'

# Only the command line can name a cluster, not a variable that the shell happens to have.
CLUSTER :=
bench-cluster: $(KUBEBUILDER_ASSETS)/kube-apiserver ## Time the operator; with CLUSTER=<kube context>, also in real pods there
	go run ./bench/cluster -context '$(CLUSTER)' -save '$(SAMPLES)' $(CLUSTERFLAGS)

bench-web: $(WEB_SCRIPTS) $(KUBEBUILDER_ASSETS)/kube-apiserver ## Time the web view's screens; needs Node and Chromium
	go run ./bench/web $(WEBFLAGS)

profile: ## Record the CPU profile that guides the compiler, from the benchmark's jobs
	dir=$$(mktemp -d); trap 'rm -r "$$dir"' EXIT; go build -o "$$dir" ./bench/profiled; flags="-program $$dir/profiled -rounds 1"; \
	$(MAKE) bench-data PGO=off BENCHFLAGS="$$flags -without Spring -only load,export,transform,to-parquet,sort,join,aggregate"; \
	$(MAKE) bench-readers PGO=off READERFLAGS="$$flags -megabytes 30"; \
	go tool pprof -proto -output $(PROFILE) "$$dir"/*.pprof

image: $(KUSTOMIZE) ## Write only dist/image.tar, for ARCH, and dist/install.yaml
	mkdir -p dist
	$(IMAGE) $(addprefix --arch ,$(ARCH)) --tag $(or $(IMG),$(LOCAL_IMG)) --output dist/image.tar ./cmd/tranche
	$(call manifests,$(or $(IMG),$(LOCAL_IMG))) >dist/install.yaml

dist: ## Write a release for PLATFORMS to dist/: the image, install.yaml and the command line
	rm -rf dist
	$(MAKE) image ARCH='$(patsubst linux/%,%,$(filter linux/%,$(PLATFORMS)))'
	go run ./hack/release -version $(VERSION) -url '$(RELEASE_URL)' $(PLATFORMS)

deploy: $(KUSTOMIZE) ## Push the image to IMG and install it on the cluster in KUBECONFIG
	$(if $(IMG),,$(error Name the image to push: make deploy IMG=registry.example.com/tranche:v1))
	pushed=$$($(IMAGE) --arch $(ARCH) --tag $(IMG) --push ./cmd/tranche); \
	$(call manifests,'"$$pushed"') | kubectl apply -f -

tools: $(CONTROLLER_GEN) $(COUNTERPARTS) $(DUCKDB) $(GOLANGCI_LINT) $(HELM) $(KUSTOMIZE) $(SLING) $(WEB_SCRIPTS) $(KUBEBUILDER_ASSETS)/kube-apiserver ## Fetch every tool into bin/

counterparts: $(COUNTERPARTS) ## Fetch the Python libraries that tests exchange files with

$(COUNTERPARTS): hack/counterparts.txt
	rm -rf $(@D)
	python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: --target $(@D) --requirement $<
	cp $< $@

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci --silent --ignore-scripts

$(WEB_SCRIPTS): $(NODE_MODULES) $(wildcard web/*.ts web/test/*.ts) web/src/format.ts
	cd web && npm run -s scripts && touch built/build.js

# $(call controller,DIRECTORY,PACKAGE,MODULE,FROM:TO...) builds a controller, and copies manifests of its module beside it.
# Its speed does not matter, and it compiles sooner without optimization. The standard library is compiled already.
define controller
rm -rf $(@D) && mkdir -p $(@D)
cd hack/controllers/$(1) && go mod download $(3) && module=$$(go list -m -f '{{.Dir}}' $(3)) && \
	for copy in $(4); do cp -R "$$module/$${copy%:*}" "$(@D)/$${copy#*:}" && chmod -R u+w $(@D); done
go build -C hack/controllers/$(1) -gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' -o $@ $(2)
endef

$(SOURCE_CONTROLLER) $(KUSTOMIZE_CONTROLLER):
	$(call controller,flux,github.com/fluxcd/$(@F),github.com/fluxcd/$(@F),config/crd/bases:crds)

$(ARGOCD):
	$(call controller,argocd,.,github.com/argoproj/argo-cd/v3,manifests/crds:crds manifests/base/config:config)
	rm $(@D)/crds/kustomization.yaml

$(KUEUE):
	$(call controller,kueue,sigs.k8s.io/kueue/cmd/kueue,sigs.k8s.io/kueue,config:config)

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@v$(CONTROLLER_GEN_VERSION)

$(BIN)/sling-$(SLING_VERSION)/sling:
	python3 -m pip install --quiet --no-deps --upgrade --target $(@D) sling-linux-$(shell go env GOHOSTARCH)==$(SLING_VERSION)
	ln -f $(@D)/sling_linux_*/bin/sling-linux-* $@

# conda-forge has these ready built, which saves minutes of compiling.
ifdef MICROMAMBA
$(DUCKDB):
	micromamba create -y -q -p $(dir $(@D)) -c conda-forge duckdb-cli=$(DUCKDB_VERSION) >/dev/null

$(HELM):
	micromamba create -y -q -p $(dir $(@D)) -c conda-forge --no-deps kubernetes-helm=$(HELM_VERSION) >/dev/null

$(KUSTOMIZE):
	micromamba create -y -q -p $(dir $(@D)) -c conda-forge --no-deps kustomize=$(KUSTOMIZE_VERSION) >/dev/null

$(GOLANGCI_LINT):
	micromamba create -y -q -p $(dir $(@D)) -c conda-forge --no-deps golangci-lint=$(GOLANGCI_LINT_VERSION) >/dev/null

$(ENVTEST)/bin/kube-apiserver:
	micromamba create -y -q -p $(ENVTEST) -c conda-forge kubernetes-server=$(KUBERNETES_VERSION) etcd >/dev/null
else
$(HELM):
	GOBIN=$(@D) go install helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION)

$(KUSTOMIZE):
	GOBIN=$(@D) go install sigs.k8s.io/kustomize/kustomize/v5@v$(KUSTOMIZE_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

$(ENVTEST)/bin/kube-apiserver:
	assets=$$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v$(SETUP_ENVTEST_VERSION) \
		use $(KUBERNETES_VERSION) --bin-dir $(ENVTEST) --print path); ln -sfn "$$assets" $(@D)
endif
