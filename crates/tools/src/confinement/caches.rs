//! The folders in which toolchains keep what they can make or fetch again.
//!
//! They are named one by one. The cache folder as a whole also holds what shells and git hooks run, and toolchains'
//! home folders hold their programs and settings.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Workspace;

/// What a cache's usual path starts from.
#[derive(Clone, Copy)]
enum Base {
    Home,
    /// `XDG_CACHE_HOME` or `~/.cache`, and on macOS also `~/Library/Caches`.
    Caches,
    /// The folder that this variable names, or else this one in the home folder.
    Toolchain(&'static str, &'static str),
}

const CARGO: Base = Base::Toolchain("CARGO_HOME", ".cargo");
const DATA: Base = Base::Toolchain("XDG_DATA_HOME", ".local/share");

/// Spaces separate the paths below each base.
const CACHES: [(Base, &str); 8] = [
    (
        Base::Caches,
        "bazel biome ccache composer Cypress deno go-build golangci-lint goimports gopls mise node node-gyp pdm pip pnpm \
         pylint pypoetry pyright-python ruff sccache staticcheck typescript uv yarn Yarn zig",
    ),
    (Base::Home, ".bun/install/cache .m2/repository .nuget/packages .yarn/berry/cache Library/pnpm/store"),
    (CARGO, "registry git"),
    (DATA, "pnpm/store"),
    (Base::Toolchain("XDG_STATE_HOME", ".local/state"), "pnpm mise/tracked-configs"),
    (Base::Toolchain("GOPATH", "go"), "pkg/mod pkg/sumdb"),
    (Base::Toolchain("npm_config_cache", ".npm"), "_cacache _logs"),
    (Base::Toolchain("GRADLE_USER_HOME", ".gradle"), ".tmp caches daemon native notifications workers wrapper"),
];

/// Each names a cache that the user has moved.
const VARIABLES: &str = "CARGO_TARGET_DIR CCACHE_DIR DENO_DIR GOCACHE GOLANGCI_LINT_CACHE GOMODCACHE MYPY_CACHE_DIR \
    NODE_COMPILE_CACHE PIP_CACHE_DIR POETRY_CACHE_DIR PYTHONPYCACHEPREFIX RUFF_CACHE_DIR SCCACHE_DIR UV_CACHE_DIR \
    YARN_CACHE_FOLDER";

/// Programs that stop if they cannot make their cache, and its name.
const INDISPENSABLE: [(&str, &str); 6] = [
    ("go", "go-build"),
    ("golangci-lint", "golangci-lint"),
    ("staticcheck", "staticcheck"),
    ("uv", "uv"),
    ("deno", "deno"),
    ("zig", "zig"),
];

/// The caches that exist, with links resolved, for a tool in the repository at `top`.
pub(super) fn find(workspace: &Workspace, top: &Path) -> Vec<PathBuf> {
    let Workspace { environment, dirs, .. } = workspace;
    let named = |variable: &str| environment.get(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folders = |base| match base {
        Base::Home => vec![dirs.home.clone()],
        Base::Caches => {
            let usual = named("XDG_CACHE_HOME").unwrap_or_else(|| dirs.home.join(".cache"));
            [usual].into_iter().chain(cfg!(target_os = "macos").then(|| dirs.home.join("Library/Caches"))).collect()
        }
        Base::Toolchain(variable, usual) => vec![named(variable).unwrap_or_else(|| dirs.home.join(usual))],
    };
    let moved: Vec<PathBuf> = VARIABLES.split_whitespace().filter_map(named).collect();

    // A tool cannot make these itself, because the folder around them is read-only.
    let mut wanted: Vec<PathBuf> = moved.iter().filter(|path| !path.starts_with(top)).cloned().collect();
    for (program, name) in INDISPENSABLE {
        let absent = folders(Base::Caches).into_iter().map(|base| base.join(name)).filter(|path| !path.exists());
        wanted.extend(absent.filter(|_| environment.find_program(program, top).is_some()));
    }
    for path in wanted {
        // If this fails, the toolchain would have failed too, and it says why.
        let _ = fs::create_dir_all(path);
    }

    let mut caches = moved;
    for (base, paths) in CACHES {
        caches.extend(folders(base).iter().flat_map(|base| paths.split_whitespace().map(|path| base.join(path))));
    }
    // A variable may name any folder, and a tool may have put a link in the place of one inside the repository.
    let too_much: Vec<_> =
        [top, &dirs.home, &dirs.config, &dirs.data, &dirs.cache].into_iter().flat_map(fs::canonicalize).collect();
    let resolve = |path: PathBuf| {
        let real = fs::canonicalize(&path).ok().filter(|real| real == &path || !path.starts_with(top))?;
        (!too_much.iter().any(|folder| folder.starts_with(&real))).then_some(real)
    };
    caches.into_iter().filter(|path| path.is_dir()).filter_map(resolve).collect()
}
