# Every target installs what it needs: Node and pi go to .cache, web packages to
# web/node_modules, and Chromium, nginx and tmux come from the system's packages.

# Node 22, for the targets that run npm.
NODE = PATH="$$(go run ./internal/testkit/pitest/testenv install):$$PATH"
# npm writes this file last, so an install that was cut short is done again.
PACKAGES = web/node_modules/.package-lock.json
LINTER = .cache/lint/bin/golangci-lint

.PHONY: test test-go test-web lint web bench soak dist check-install programs

test: test-go test-web

# The sandbox's tests drive Chromium with the page's Playwright. Vetting is left to the linter.
test-go: programs $(PACKAGES)
	go run ./internal/testkit/pitest/testenv prepare >/dev/null
	GORACE=atexit_sleep_ms=0 go test -race -vet=off -count=1 -timeout 20m ./...

test-web: programs $(PACKAGES)
	$(NODE) npm --prefix web test

# The linter's cache belongs to this checkout: a shared one replays findings with another checkout's paths.
lint: $(LINTER) $(PACKAGES)
	GOLANGCI_LINT_CACHE=$(CURDIR)/.cache/lint-results $(LINTER) run ./...
	go mod tidy -diff
	GOOS=darwin go vet ./internal/util/family ./internal/sandbox
	$(NODE) npm --prefix web run check

# web rebuilds the bundle that is committed and embedded.
web: $(PACKAGES)
	$(NODE) npm --prefix web run build

bench: programs $(PACKAGES)
	go run ./bench
	$(NODE) npm --prefix web run bench

soak: programs
	PIER_SOAK_KILLS=1000 go test -v -count=1 -timeout 0 -run 'TestKills|TestTwoSessions' ./e2e/crash
	PIER_SOAK_FAULTS=200 go test -v -count=1 -timeout 0 -run Faults ./e2e/cluster
	PIER_SOAK_VARIANTS=1 go test -v -count=1 -timeout 0 -run 'TestEverydayWork$$' ./e2e/everyday

dist:
	scripts/dist

# check-install runs a plan with the archive, and with `go install` of the last commit.
check-install:
	scripts/check-install

programs:
	scripts/install-programs

$(PACKAGES): web/package-lock.json
	$(NODE) npm --prefix web ci
	touch $@

$(LINTER):
	scripts/install-linter $(@D)
