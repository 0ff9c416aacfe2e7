package confine

// This file lists places. Of the home's hidden entries it names those to show,
// because no list knows every login.

// toolchains can be read, below the home.
const toolchains = `.cargo .rustup .pyenv .rbenv .nodenv .goenv .jenv .tfenv .rvm .rubies .gem .nvm .fnm .volta .bun .deno .asdf .sdkman
	.ghcup .cabal .stack .opam .dotnet .juliaup .julia .nimble .elan .swiftly .pixi .rye .conda/envs .virtualenvs .platformio .jdks
	.linuxbrew .nix-profile .pub-cache .mix .yarn .local/bin .local/lib .local/include .local/pipx
	.local/share/mise .local/share/fnm .local/share/pnpm .local/share/pipx .local/share/uv/python .local/share/uv/tools
	.local/share/virtualenvs .local/share/gem .local/share/fonts .local/state/mise .config/mise .config/fontconfig .fonts .terminfo
	.tool-versions .python-version .ruby-version .node-version .nvmrc .asdfrc .editorconfig .prettierrc .ignore .ripgreprc .tmux.conf
	.gitconfig .gitignore .gitattributes .config/git .agents/skills .cache/huggingface
	Library/Android/sdk Library/Developer Library/Fonts Library/Java Library/Python Library/pnpm`

// settings can be read while they hold no credential.
const settings = `.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .condarc
	.config/pypoetry/config.toml .config/go/env .cargo/config .cargo/config.toml .m2/settings.xml .m2/toolchains.xml
	.gradle/gradle.properties .gemrc .bundle/config .nuget/NuGet/NuGet.Config .bazelrc .curlrc .wgetrc .psqlrc`

// logins lie among what is shown, or are often links into an ordinary folder.
const logins = `.cargo/credentials .cargo/credentials.toml .gem/credentials .local/share/gem/credentials .config/git/credentials
	.pub-cache/credentials.json .cabal/config .stack/upload .dotnet/corefx .cache/huggingface/token .cache/huggingface/stored_tokens
	.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pgpass .pypirc .password-store .config/gh .config/gcloud
	Library snap`

// systemSecrets are patterns.
const systemSecrets = `/etc/shadow* /etc/gshadow* /etc/sudoers* /etc/master.passwd /etc/ssh/*_key /etc/ssl/private /etc/letsencrypt
	/etc/kubernetes /etc/rancher /etc/wireguard /etc/krb5.keytab /run/secrets /run/credentials /run/user /var/lib/docker`

// Of pi's folder, these can be read, and these never.
const (
	agentShown  = `skills bin npm git`
	agentLogins = `auth.json mcp-auth.json mcp.json models.json sessions`
)

// besideBin is what programs need of the folder that holds their bin.
const besideBin = `lib lib64 libexec include share ssl pyvenv.cfg conda-meta versions installs node_modules`

const devices = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts /dev/shm /dev/dri /dev/kfd /dev/nvidia*`

// sockets are those of databases and of name services. None runs a program for its caller.
const sockets = `/run/postgresql /run/mysqld /run/redis /var/lib/mysql/mysql.sock /tmp/.s.PGSQL.* /tmp/mysql.sock /tmp/mongodb-*.sock
	/run/nscd /run/systemd/resolve /run/systemd/userdb /run/avahi-daemon /var/lib/sss/pipes/nss /var/run/mDNSResponder`

// cache is where a program keeps what it has fetched or built.
type cache struct{ program, paths string }

// caches can be written. One that is missing is made only if its program is installed.
var caches = []cache{
	{"go", `.cache/go-build go/pkg`},
	{"npm", `.npm`},
	{"pnpm", `.local/share/pnpm/store .cache/pnpm`},
	{"yarn", `.yarn/berry .cache/yarn`},
	{"bun", `.bun/install/cache`},
	{"cargo", `.cargo/registry .cargo/git`},
	{"uv", `.cache/uv`},
	{"poetry", `.cache/pypoetry`},
	{"mvn", `.m2/repository .m2/wrapper`},
	{"java", `.gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/notifications .gradle/workers .gradle/.tmp`},
	{"dotnet", `.nuget/packages`},
	{"bundle", `.bundle/cache`},
	{"", `.cargo/.package-cache .cargo/.package-cache-mutate .ccache .ivy2 .hex/packages .cabal/packages .pub-cache/hosted .node-gyp
		.conda/pkgs .composer/cache .julia/compiled Library/pnpm/store Library/Developer/Xcode/DerivedData
		.cache/pip .cache/node .cache/node-gyp .cache/deno .cache/ms-playwright .cache/puppeteer .cache/Cypress .cache/prisma
		.cache/golangci-lint .cache/staticcheck .cache/gopls .cache/ccache .cache/sccache .cache/bazel .cache/bazelisk .cache/zig
		.cache/composer .cache/coursier .cache/pre-commit .cache/mise .cache/torch .cache/huggingface/hub .cache/huggingface/datasets`},
}

// moved maps a place below the home to the variable that puts it elsewhere.
var moved = map[string]string{
	".cache": "XDG_CACHE_HOME", ".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".local/state": "XDG_STATE_HOME",
	".cache/go-build": "GOCACHE", "go": "GOPATH", ".config/go/env": "GOENV", ".cargo": "CARGO_HOME", ".rustup": "RUSTUP_HOME",
	".npm": "npm_config_cache", ".npmrc": "NPM_CONFIG_USERCONFIG", ".nvm": "NVM_DIR", ".volta": "VOLTA_HOME", ".bun": "BUN_INSTALL",
	".local/share/pnpm": "PNPM_HOME", ".cache/yarn": "YARN_CACHE_FOLDER", ".cache/deno": "DENO_DIR", ".pyenv": "PYENV_ROOT",
	".cache/pip": "PIP_CACHE_DIR", ".cache/uv": "UV_CACHE_DIR", ".rbenv": "RBENV_ROOT", ".asdf": "ASDF_DATA_DIR",
	".local/share/mise": "MISE_DATA_DIR", ".gradle": "GRADLE_USER_HOME", ".nuget/packages": "NUGET_PACKAGES", ".ccache": "CCACHE_DIR",
	".cache/ms-playwright": "PLAYWRIGHT_BROWSERS_PATH", ".cache/huggingface": "HF_HOME", ".gitconfig": "GIT_CONFIG_GLOBAL",
	".gnupg": "GNUPGHOME", ".docker": "DOCKER_CONFIG",
}

// Further variables name a place to read, or one to write.
const (
	readVariables = `GOROOT JAVA_HOME ANDROID_HOME VIRTUAL_ENV CONDA_PREFIX GEM_HOME
		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE`
	cacheVariables = `GOMODCACHE GOTMPDIR CARGO_TARGET_DIR NPM_CONFIG_CACHE SCCACHE_DIR`
)

// spareCache, in the user's folder of caches, stands in for that folder: a tool that no list knows can make its cache there.
const spareCache = ".cache/pier-sandbox"
