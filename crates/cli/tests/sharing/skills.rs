//! Skills from the project, the user and taps, as each command shows them.

use serde_json::json;
use toolbang_testkit::{Repo, repo};

use crate::tap_source::TapSource;

fn skill(repo: &Repo, agents: &std::path::Path, name: &str, description: &str) {
    let text = format!("---\r\nname: {name}\r\ndescription: {description}\r\nextra: [\r\n---\r\nSteps for {name}.\r\n");
    repo.write(agents.join("skills").join(name).join("SKILL.md"), text);
}

fn with_three_origins() -> Repo {
    let source = TapSource::new();
    skill(&source.repo, ".agents".as_ref(), "triage", "Sort incoming bugs");
    skill(&source.repo, ".agents".as_ref(), "review", "The tap's way");
    source.commit();
    let repo = source.user(&[]);
    skill(&repo, ".agents".as_ref(), "review", "Use when: reading a diff");
    skill(&repo, &repo.home.join(".agents"), "notes", "Keep a journal");
    repo
}

#[test]
fn serve_offers_skills_as_prompts() {
    let repo = with_three_origins();
    let mut client = repo.serve();

    let listed = client.request("prompts/list", json!({}));
    let prompts = listed["result"]["prompts"].as_array().unwrap();
    let names: Vec<_> = prompts.iter().map(|prompt| &prompt["name"]).collect();
    assert_eq!(names, ["notes", "review", "triage"]);
    assert_eq!(prompts[1]["description"], "Use when: reading a diff");
    let prompt = client.request("prompts/get", json!({"name": "triage"}));
    assert_eq!(prompt["result"]["messages"][0]["content"]["text"], "Steps for triage.");
}

#[test]
fn list_and_search_cover_skills() {
    let repo = with_three_origins();

    let listed = repo.run(&["list"]).success();
    assert!(["notes", "Use when: reading a diff", "triage"].iter().all(|text| listed.contains(text)), "{listed}");
    assert!(repo.run(&["search", "bugs"]).success().contains("triage"));
}

#[test]
fn check_names_a_skill_that_cannot_load() {
    let repo = repo!();
    repo.write(".agents/skills/mute/SKILL.md", "---\nname: mute\n---\n");

    let checked = repo.run(&["check"]);

    assert!(checked.status != 0 && format!("{checked:?}").contains("no description"), "{checked:?}");
}
