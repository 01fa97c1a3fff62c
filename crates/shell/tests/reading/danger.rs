use toolbang_shell::{shipping_steps, ships};

#[track_caller]
fn assert_all(expected: bool, codes: &[&str]) {
    let wrong: Vec<_> = codes.iter().filter(|code| ships("x", code) != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_name_counts_only_if_it_plainly_ships() {
    for name in ["deploy", "ci:publish", "deployProd", "deploy-test", "build-and-release", "scripts/release.sh"] {
        assert!(ships(name, ""), "{name}");
    }
    for name in ["release-notes", "build:release", "test-deploy", "publint", "publish:dry-run", "release-watch"] {
        assert!(!ships(name, ""), "{name}");
    }
}

#[test]
fn a_command_ships_by_its_subcommand_and_options() {
    assert_all(
        true,
        &[
            "a && pnpm --filter api publish",
            "git -C x push",
            "gh -R acme/app workflow run ci.yml",
            "skopeo copy --all oci:image docker://registry.example/app",
            "docker compose -f dev.yml down -v",
            "docker-compose down --volumes --remove-orphans",
            "docker buildx build --push .",
            "helm upgrade app ./chart --version 1.2",
            "kubectl -n prod apply --dry-run=none -f x",
            "goreleaser --clean",
        ],
    );
    assert_all(
        false,
        &[
            "cargo build --release",
            "npm publish --dry-run",
            "npm install vercel --prod",
            "git stash push",
            "gh workflow list",
            "skopeo copy docker://registry.example/app dir:out",
            "docker compose down",
            "docker compose run -v a:b app",
            "kubectl auth can-i delete pods",
            "helm plugin install diff",
            "goreleaser --version",
            "goreleaser release --snapshot",
        ],
    );
}

#[test]
fn only_what_runs_counts() {
    assert_all(
        true,
        &[
            "npx semantic-release@24",
            "sudo sh -c 'git push'",
            "echo \"$(npm publish)\"",
            "git \\\n  push",
            "go tool goreleaser",
        ],
    );
    assert_all(
        false,
        &[
            "echo now git push",
            "echo 'built; npm publish is next'",
            "true # git push",
            "log 'next, git push it'",
            "command -v goreleaser",
            "git commit -m 'x' -- push",
            "cat <<END\ngit push\nEND",
        ],
    );
}

#[test]
fn what_may_run_counts_too() {
    assert_all(
        true,
        &[
            "\"$KUBECTL\" $FLAGS apply -f x",
            "$ENGINE push image",
            "retry 3 docker push image",
            "docker run --rm node sh -c 'npm publish'",
            "ssh host 'cd app && git push'",
            "if ) (\ngit push",
            "#!/usr/bin/env python3\nrun(['git', 'push'])",
        ],
    );
    assert_all(false, &["$ECHO deploy done", "#!/usr/bin/env python3\nimport numpy as np\n# git push"]);
}

#[test]
fn a_steps_pattern_leaves_the_programs_other_uses_alone() {
    for (code, expected) in [
        ("npx semantic-release@24 --ci", Some("semantic-release !--dry-run")),
        ("pnpm exec changeset publish", Some("changeset publish")),
        ("pnpm --filter api publish", Some("pnpm publish !--dry-run")),
        ("gh release create $TAG", Some("gh release create")),
        ("gh workflow run ci.yml --ref $REF", Some("gh workflow run ci.yml")),
        ("docker compose down -v", Some("docker compose down -v")),
        ("goreleaser --clean", Some("goreleaser release !--snapshot")),
        ("mvn clean deploy", Some("mvn ... deploy")),
        ("vercel --prod", Some("vercel --prod")),
        ("git push origin main", None),
        ("kubectl apply -f -", None),
        ("docker push $IMAGE", None),
        ("$ENGINE push image", None),
        ("pnpm release", None),
    ] {
        let steps = shipping_steps(code);
        assert_eq!(steps.first().expect(code).pattern().as_deref(), expected, "{code}");
    }
}
