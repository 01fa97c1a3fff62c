//! What a tool takes over from its task and from the tasks that it runs: variables, parameters and danger.

use toolbang_testkit::Repo;

use crate::import::tags;
use crate::import_runners::importing;

fn tagged(repo: &Repo, tool: &str, kinds: &[&str]) -> Vec<String> {
    tags(repo, tool).into_iter().filter(|tag| kinds.iter().any(|kind| tag.starts_with(kind))).collect()
}

#[test]
fn the_variables_that_a_task_reads_are_declared() {
    let repo = importing(&[
        ("package.json", r#"{"scripts": {"a": "OUT=x; b $OUT $NPM_TOKEN $HOME", "prea": "c ${REGION:-eu}"}}"#),
        ("Makefile", "AUTH = $(LOGIN):$(DB_PASSWORD)\nb:\n\tc $$DEPLOY_TOKEN $(API_KEY) ${AUTH} $(ARGS)\n"),
        ("Taskfile.yml", "version: 3\ntasks:\n  c: {requires: {vars: [API_TOKEN]}, cmd: 'd {{.APP_SECRET}}'}\n"),
        ("justfile", "url := env_var('DB_URL')\nd $NAME:\n  e $NAME {{env('GH_TOKEN')}}\n"),
        ("mise.toml", "[tasks.e]\nenv = {A = '{{env.CI_TOKEN}}'}\nrun = 'f'\n"),
    ]);
    let declared = |tool| tagged(&repo, tool, &["env", "secret"]);
    assert_eq!(declared("a"), ["secret NPM_TOKEN", "env REGION"]);
    assert_eq!(declared("b"), ["secret API_KEY", "secret DB_PASSWORD", "secret DEPLOY_TOKEN", "env LOGIN"]);
    assert_eq!(declared("c"), ["secret API_TOKEN", "secret APP_SECRET"]);
    assert_eq!(declared("d"), ["env DB_URL", "secret GH_TOKEN"]);
    assert_eq!(declared("e"), ["secret CI_TOKEN"]);
    repo.run(&["init", "--client", "codex"]).success();
    assert!(repo.read(".codex/config.toml").contains("NPM_TOKEN"));
}

#[test]
fn danger_is_inherited_however_a_task_is_called() {
    let mise = "[tasks]\n'db:wipe' = {confirm = 'Sure?', alias = 'w', run = 'true'}\nm1.depends = ['db:*']\n\
        m2.depends = ['w']\nm3.depends = [{task = 'db:wipe'}]\nm4.run = [{tasks = ['db:wipe']}]\n";
    let taskfile = "version: 3\ntasks:\n  prod: {prompt: Sure, aliases: [p], cmd: 'true'}\n  t1: {cmds: [{task: p}]}\n  \
        t2: {cmds: [{defer: {task: prod}}]}\n  t3: {cmds: [{defer: git push}]}\n  t4: goreleaser --clean\n  \
        t5: goreleaser check\n";
    let repo = importing(&[("mise.toml", mise), ("Taskfile.yml", taskfile)]);
    for tool in ["m1", "m2", "m3", "m4", "t1", "t2"] {
        let script = repo.read(format!(".agents/tools/{tool}"));
        assert!(script.contains("@destructive") && script.contains(" --yes "), "{script}");
    }
    assert_eq!(["t3", "t4", "t5"].map(|tool| tagged(&repo, tool, &["destructive"]).len()), [1, 1, 0]);
}

#[test]
fn what_a_dependency_demands_is_a_parameter() {
    let taskfile = "version: 3\ntasks:\n  need: {requires: {vars: [STAGE]}}\n  open: {deps: [need]}\n  \
        given: {deps: [{task: need, vars: {STAGE: a}}]}\n";
    let makefile = "migrate: check-env\n\t./show\ncheck-env:\nifndef ENV\n\t$(error no ENV)\nendif\n";
    let repo = importing(&[("Makefile", makefile), ("Taskfile.yml", taskfile)]);
    assert_eq!(tagged(&repo, "migrate", &["param"]), ["param *env string Sets ENV"]);
    assert_eq!(tagged(&repo, "open", &["param"]), ["param *stage string Sets STAGE"]);
    assert_eq!(tagged(&repo, "given", &["param"]), [""; 0]);
    repo.run(&["call", "migrate", "--env", "prod"]).success();
}

#[test]
fn danger_is_judged_by_what_a_recipe_runs() {
    let makefile = "m1:\n\t@-$(KUBECTL) $(FLAGS) apply -f x\nm2:\n\t$(Q)$(MAKE) m1\n\
        m3:\n\t$(foreach tag,$(TAGS),docker push $(tag);)\n\
        m4:\n\tfor a in $$(ls); do skopeo copy $$a docker://r/$$a; done\n\
        hint:\n\t@echo \"built; make release is next\"\n\t$(info then git push)\n\
        may:\n\t$(KUBECTL) auth can-i delete pods\nshow:\n\t$(MAKE) -n m1\n";
    let justfile = "j1 name:\n  @gh workflow run {{name}}\nj2:\n  {{just_executable()}} j1 ci\n\
        release-watch:\n  gh run watch\nnotes:\n  #!/bin/sh\n  cat <<END\n  git push\n  END\n";
    let taskfile =
        "version: 3\ntasks:\n  t1: '{{if .ALL}}docker compose down -v{{end}}'\n  ver: goreleaser --version\n";
    let repo = importing(&[("Makefile", makefile), ("justfile", justfile), ("Taskfile.yml", taskfile)]);
    let is_destructive = |tool: &&str| !tagged(&repo, tool, &["destructive"]).is_empty();
    let tools = "m1 m2 m3 m4 hint may show j1 j2 release-watch notes t1 ver".split(' ');
    assert_eq!(tools.filter(is_destructive).collect::<Vec<_>>(), ["m1", "m2", "m3", "m4", "j1", "j2", "t1"]);
}

#[test]
fn a_long_chain_of_tasks_does_not_give_each_what_all_the_others_take() {
    let rule = |at: usize| format!("t{at}: t{}\n\techo $(V{at}) $$E{at}\n", at + 1);
    let repo = toolbang_testkit::repo!();
    repo.write("Makefile", (0..300).map(rule).collect::<String>());
    repo.run(&["import", "t0"]).success();
    let (params, variables) = (tagged(&repo, "t0", &["param"]), tagged(&repo, "t0", &["env"]));
    assert_eq!((params.len(), variables.len()), (17, 64));
    assert!(params[1].contains("V1") && variables.contains(&"env E1".to_owned()));
}
