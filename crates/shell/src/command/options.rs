//! Which options of common programs take a value.
//!
//! A row covers some programs and some of their subcommands: `""` for what comes before the
//! subcommand, `"*"` for the whole command. Where a row applies, an option that it does not list
//! takes no value. Where none does, nothing is assumed.

use crate::names::Names;

/// Programs, subcommands, and the options that take a value there.
const ROWS: &[(&str, &str, &str)] = &[
    (
        "npm npx",
        "*",
        "-C -c -w --prefix --workspace --registry --loglevel --cache --userconfig --globalconfig --tag \
      --otp --access --omit --include --install-strategy --before --scope --package --call --script-shell --depth \
      --audit-level --location --save-prefix --cpu --os --libc --node-options --only --preid --message -m \
      --pack-destination --fetch-timeout --fetch-retries --maxsockets --proxy --https-proxy --cafile --shell",
    ),
    (
        "pnpm pnpx",
        "*",
        "-C -F --dir --filter --filter-prod --prefix --registry --loglevel --reporter --store-dir --tag \
      --otp --access --package --workspace-concurrency --resume-from --test-pattern --lockfile-dir --modules-dir \
      --virtual-store-dir --network-concurrency --child-concurrency --depth --allow-build --publish-branch \
      --changed-files-ignore-pattern --package-import-method --global-dir --cpu --os --libc",
    ),
    (
        "yarn",
        "*",
        "-p --cwd --registry --cache-folder --modules-folder --global-folder --mutex --network-timeout \
      --network-concurrency --tag --otp --access --package --mode --from --include --exclude -j --jobs --new-version \
      --proxy --https-proxy --use-yarnrc",
    ),
    (
        "bun bunx",
        "*",
        "-F -c -e -r --cwd --filter --config --registry --backend --cache-dir --env-file --eval --preload \
      --package --omit --linker --timeout -t --tag --target --outdir --outfile",
    ),
    (
        "node",
        "*",
        "-e -p -r -C --eval --print --require --import --loader --experimental-loader --conditions --env-file \
      --input-type --test-name-pattern --test-reporter --test-reporter-destination --title --watch-path --run",
    ),
    ("python", "*", "-c -m -W -X --check-hash-based-pycs"),
    (
        "pip",
        "*",
        "-r -c -e -t -i -f -C -d --requirement --constraint --editable --target --index-url --extra-index-url \
      --find-links --prefix --root --src --platform --python-version --implementation --abi --upgrade-strategy --python \
      --config-settings --global-option --no-binary --only-binary --progress-bar --root-user-action --report --group \
      --log --proxy --retries --timeout --exists-action --trusted-host --cert --client-cert --cache-dir --use-feature \
      --use-deprecated --dest --keyring-provider",
    ),
    (
        "uv uvx",
        "*",
        "-p -r -c -i -f -P -C -w -e -b -m --python --directory --project --package --extra --group \
      --no-group --only-group --no-extra --optional --with --with-editable --with-requirements --from --env-file \
      --index --default-index --index-url --extra-index-url --find-links --index-strategy --requirement --requirements \
      --constraint --constraints --override --overrides --upgrade-package --reinstall-package --refresh-package \
      --resolution --prerelease --exclude-newer --link-mode --config-setting --config-file --cache-dir --color --rev \
      --tag --branch --marker --bounds --script --target --prefix --python-version --python-platform --no-binary \
      --only-binary --torch-backend --python-preference --allow-insecure-host --keyring-provider --output-file -o",
    ),
    ("pipx", "*", "-i --spec --python --index-url --pip-args --suffix --preinstall --with"),
    (
        "poetry",
        "*",
        "-C -P -G -E -r --directory --project --group --extras --with --without --only --source --python \
      --platform --repository --format --output --optional --markers",
    ),
    (
        "pytest",
        "*",
        "-k -m -p -c -o -n -r -W --maxfail --tb --rootdir --ignore --ignore-glob --deselect --durations \
      --junitxml --junit-xml --cov-report --cov-config --basetemp --timeout --log-level --log-cli-level --color --capture",
    ),
    (
        "mocha",
        "*",
        "-g -f -r -R -t -s -u -j --grep --fgrep --require --reporter --timeout --slow --ui --jobs --config --spec --file",
    ),
    (
        "vitest jest",
        "*",
        "-t -c -r --config --root --rootDir --dir --reporter --reporters --project --environment --env \
      --testNamePattern --testPathPattern --testPathPatterns --outputFile --pool --shard --mode --maxWorkers --testTimeout --exclude",
    ),
    (
        "cargo",
        "*",
        "-p -j -F -Z -C --package --jobs --features --manifest-path --target --target-dir --profile --bin \
      --example --test --bench --exclude --color --config --message-format --registry --index --token --git --branch \
      --tag --rev --path --rename --version --vers --root --name --edition --vcs --precise --lockfile-path",
    ),
    (
        "go",
        "*",
        "-C -o -p -run -bench -benchtime -count -timeout -tags -ldflags -gcflags -mod -modfile -coverprofile \
      -covermode -coverpkg -cpu -parallel -skip -exec -fuzz -fuzztime -buildmode -cpuprofile -memprofile -list",
    ),
    ("make gmake", "*", "-C -f -I -o -W --directory --file --makefile --include-dir --old-file --what-if --eval"),
    (
        "just",
        "*",
        "-f -d -E --justfile --working-directory --dotenv-path --dotenv-filename --shell --shell-arg --color \
      -s --show --chooser --dump-format --completions",
    ),
    ("task", "*", "-d -t -o -C -I --dir --taskfile --output --concurrency --interval"),
    ("mise", "", "-C -E -j --cd --env --jobs"),
    (
        "mvn mvnw",
        "*",
        "-f -s -P -D -T -l -pl -rf -gs --file --settings --activate-profiles --projects --threads --define",
    ),
    ("gradle gradlew", "*", "-p -b -c -x -g -I -D -P --project-dir --exclude-task --tests --console --warning-mode"),
    ("git", "", "-C -c --git-dir --work-tree --namespace --config-env"),
    (
        "git",
        "tag",
        "-m -F -u --message --file --local-user --sort --format --contains --no-contains --points-at \
      --merged --no-merged --cleanup --trailer",
    ),
    (
        "git",
        "commit",
        "-m -F -C -c -t --message --file --author --date --fixup --squash --template --cleanup --trailer \
      --reuse-message --reedit-message",
    ),
    ("git", "push", "-o --push-option --repo --receive-pack --exec"),
    (
        "git",
        "pull fetch merge rebase cherry-pick revert",
        "-s -X -m -x -j --strategy --strategy-option --message --onto \
      --exec --depth --deepen --jobs --mainline --filter --shallow-since",
    ),
    ("git", "checkout switch worktree", "-b -B -c -C --orphan --create --conflict --reason"),
    ("git", "branch", "-u --set-upstream-to --contains --no-contains --merged --no-merged --points-at --sort --format"),
    ("git", "clone", "-b -o -c -j --branch --origin --config --depth --filter --reference --template --jobs"),
    ("git", "add rm mv reset restore clean stash status", "-e -m --exclude --message --source --pathspec-from-file"),
    ("gh", "", "-R --repo"),
    ("docker podman", "", "-H -c -l --host --context --config --log-level --tlscacert --tlscert --tlskey"),
    ("docker podman", "compose", COMPOSE),
    ("docker-compose podman-compose", "*", COMPOSE),
    (
        "docker podman",
        "build buildx",
        "-t -f -o --tag --file --build-arg --target --platform --secret --ssh --label \
      --cache-from --cache-to --output --progress --network --builder --build-context --iidfile",
    ),
    (
        "docker podman",
        "run create exec",
        "-e -v -p -w -u -h -l -m --env --env-file --volume --publish --workdir --user \
      --name --network --net --entrypoint --mount --platform --label --hostname --memory --cpus --restart --add-host \
      --cap-add --cap-drop --device --gpus --link --pull --shm-size --tmpfs --security-opt --ulimit --volumes-from \
      --log-driver --log-opt --pid --ipc --dns --expose --health-cmd --group-add --runtime",
    ),
    ("docker podman", "push pull rm rmi stop system volume image", "--platform --filter --format --time"),
    ("kubectl oc", "", KUBECTL),
    (
        "kubectl oc",
        "apply create delete replace patch get describe edit diff scale rollout set label annotate exec wait",
        "-f -k -l -o -c -p --filename --kustomize --selector --output --container --patch --type --replicas --timeout \
      --field-selector --field-manager --grace-period --image --from-literal --from-file --for --sort-by --template \
      --to-revision",
    ),
    ("kubectl oc", "logs", "-c -l --container --selector --since --since-time --tail"),
    (
        "helm",
        "*",
        "-n -f -o --namespace --kube-context --kubeconfig --kube-apiserver --kube-token --kube-as-user \
      --values --set --set-string --set-file --set-json --version --repo --timeout --output --description --username \
      --password --post-renderer --registry-config --repository-cache --repository-config --burst-limit --qps \
      --history-max --name-template --ca-file --cert-file --key-file",
    ),
    ("terraform tofu", "*", "-var -var-file -target -replace -out -state -backend-config -lock-timeout -parallelism"),
    (
        "aws",
        "",
        "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout \
      --cli-connect-timeout --cli-binary-format",
    ),
    ("gcloud", "", "--project --account --configuration --format --verbosity --impersonate-service-account"),
    ("alembic", "*", "-c -n -x -m -r --config --name --message --rev-id --head --tag --rev-range"),
    (
        "psql",
        "*",
        "-c -d -f -h -p -U -v -o -L -F -P -R -T --command --dbname --file --host --port --username --set \
      --variable --output --log-file --field-separator --pset",
    ),
    ("ssh", "*", "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"),
    ("rm", "*", ""),
    (
        "curl",
        "*",
        "-A -b -c -C -d -D -e -E -F -H -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z --user-agent --cookie \
      --cookie-jar --continue-at --data --data-ascii --data-binary --data-raw --data-urlencode --json --dump-header \
      --referer --cert --cert-type --key --key-type --cacert --capath --form --form-string --header --config --max-time \
      --connect-timeout --output --output-dir --quote --range --upload-file --user --proxy-user --write-out --proxy \
      --request --request-target --speed-time --speed-limit --time-cond --retry --retry-delay --retry-max-time --resolve \
      --connect-to --limit-rate --max-filesize --max-redirs --noproxy --oauth2-bearer --aws-sigv4 --interface --proto \
      --proto-redir --proto-default --unix-socket --abstract-unix-socket --trace --trace-ascii --stderr --netrc-file \
      --ciphers --pass --pinnedpubkey --proxy-header --socks5 --socks5-hostname --url-query --variable --etag-save \
      --etag-compare --tls-max --dns-servers --doh-url --keepalive-time --local-port --mail-from --mail-rcpt --rate",
    ),
    (
        "wget",
        "*",
        "-O -o -a -P -t -T -w -U -i -e -A -R -D -l -B -Q -I -X --output-document --output-file --header \
      --directory-prefix --tries --timeout --wait --user-agent --input-file --user --password --post-data --post-file \
      --method --body-data --body-file --referer --accept --reject --domains --level --ca-certificate --load-cookies \
      --save-cookies --limit-rate",
    ),
];

const COMPOSE: &str = "-f -p -e -u -w --file --project-name --project-directory --profile --env-file --env --user \
    --workdir --progress --ansi --parallel --scale --timeout --tail --since --exit-code-from --build-arg --entrypoint";

const KUBECTL: &str = "-n -s -v --namespace --context --cluster --kubeconfig --server --token --user --as --as-group \
    --as-uid --request-timeout --cache-dir --certificate-authority --client-certificate --client-key --username \
    --password --tls-server-name --profile --v";

/// Programs whose leading options are also accepted after any subcommand.
const GLOBAL_ANYWHERE: Names = Names("kubectl oc aws gcloud gh");

/// Programs for which `-name` is one option, not four letters.
const ONE_DASH: Names = Names("go terraform tofu find java mvn mvnw xcodebuild ffmpeg openssl");

/// Programs with subcommands that no row above shows to have any.
const OTHERS_WITH_SUBCOMMANDS: Names = Names(
    "npm pnpm yarn bun deno pip uv pipx poetry cargo go make just task mvn mvnw gradle gradlew docker-compose helm \
     terraform tofu alembic dotnet bundle rake rails mix composer swift flutter dart bazel turbo nx prisma playwright \
     ruff az fly vercel wrangler pulumi systemctl brew apt apt-get",
);

/// Whether an option takes the next word as its value, or `None` if that is not known.
pub fn takes_value(program: &str, subcommand: Option<&str>, option: &str) -> Option<bool> {
    // A number after `make -j` is its value; a target is not.
    if matches!((program, option), ("make" | "gmake", "-j" | "-l" | "--jobs")) {
        return None;
    }
    let mut known = None;
    for (_, subcommands, options) in ROWS.iter().filter(|(programs, ..)| Names(programs).has(program)) {
        let applies =
            *subcommands == "*" || subcommand.map_or(subcommands.is_empty(), |name| Names(subcommands).has(name));
        if (applies || subcommands.is_empty() && GLOBAL_ANYWHERE.has(program)) && Names(options).has(option) {
            return Some(true);
        }
        known = known.or(applies.then_some(false));
    }
    known
}

/// Whether `-abc` is known to mean `-a -b -c`.
pub(super) fn bundles_letters(program: &str) -> bool {
    !ONE_DASH.has(program) && ROWS.iter().any(|(programs, ..)| Names(programs).has(program))
}

/// Whether the program's first operand is a subcommand, as opposed to someone's data.
pub(super) fn has_subcommands(program: &str) -> bool {
    OTHERS_WITH_SUBCOMMANDS.has(program)
        || ROWS.iter().any(|(programs, subcommands, _)| subcommands.is_empty() && Names(programs).has(program))
}

/// Whether a program and subcommand only lead to a further subcommand or a script's name.
pub fn is_group(label: &str) -> bool {
    let Some((program, subcommand)) = label.split_once(' ') else { return false };
    let groups = match program {
        "npm" | "pnpm" | "yarn" | "bun" | "mise" => "run run-script",
        "composer" => "run-script",
        "deno" => "task",
        "docker" | "podman" => "buildx compose container image network system volume",
        "gh" => "auth cache gist issue label pr project release repo run search secret variable workflow",
        "aws" => "cloudformation dynamodb ec2 ecr ecs eks iam lambda logs rds s3 s3api secretsmanager sqs ssm sts",
        "git" => "submodule worktree",
        "go" => "mod work",
        "helm" => "dependency repo",
        "kubectl" | "oc" => "config rollout",
        "prisma" => "db migrate",
        "terraform" | "tofu" => "state workspace",
        "uv" => "pip python tool",
        _ => "",
    };
    Names(groups).has(subcommand)
}

/// The options that move a program to another folder, and whether they may follow an operand.
pub(super) fn folder_options(program: &str) -> Option<(Names, bool)> {
    let (names, anywhere) = match program {
        "git" | "go" => ("-C", false),
        "env" => ("--chdir", false),
        "terraform" | "tofu" => ("-chdir", false),
        "npm" | "pnpm" => ("-C --dir --prefix", true),
        "yarn" | "bun" => ("--cwd", true),
        "task" => ("-d --dir", true),
        "mise" => ("-C --cd", true),
        "uv" => ("--directory --project", true),
        "poetry" | "make" | "gmake" => ("-C --directory --project", true),
        _ => return None,
    };
    Some((Names(names), anywhere))
}
