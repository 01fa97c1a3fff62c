//! Discovery and loading, on real folders.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use toolbang_tools::skills::{SkillError, Skills};

fn write(root: &Path, file: &str, text: &str) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn the_first_definition_wins_and_a_bad_skill_costs_only_itself() {
    let dir = tempfile::tempdir().unwrap();
    let (project, user) = (dir.path().join("project"), dir.path().join("user"));
    write(&project, "skills/review/SKILL.md", "---\nname: review\ndescription: Ours\n---\n");
    write(&project, "skills/mute/SKILL.md", "---\nname: mute\n---\n");
    write(&project, "skills/README.md", "About these skills");
    write(&user, "skills/review/SKILL.md", "---\nname: review\ndescription: Mine\n---\n");
    write(&user, "skills/ship/skill.md", "---\nname: Ship\ndescription: Go\ndisable-model-invocation: true\n---\n");

    let skills = Skills::discover([(&project, "project"), (&user, "user")]);

    let found: Vec<_> = skills.iter().map(|s| (&*s.name, &*s.description, &*s.origin, s.manual)).collect();
    assert_eq!(found, [("review", "Ours", "project", false), ("ship", "Go", "user", true)]);
    let skipped: Vec<_> = skills.skipped().iter().map(|problem| &problem.problem.message).collect();
    assert_eq!(skipped, ["it has no description"]);
    let [hidden, misnamed] = skills.warnings() else { panic!("{:?}", skills.warnings()) };
    assert!(hidden.problem.message.contains("hidden by"));
    assert_eq!(misnamed.line, Some(2));
    let unknown = skills.get("shop").unwrap_err().to_string();
    assert_eq!(unknown, "there is no skill named \"shop\"; choose from: ship, review");
}

#[test]
fn files_are_read_only_inside_the_folder() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), "skills/pdf/SKILL.md", "---\r\ndescription: Forms\r\n---\r\nOne\r\nTwo\r\n");
    write(dir.path(), "skills/pdf/docs/forms.md", "Fill them in");
    write(dir.path(), "skills/pdf/.env", "private");
    write(dir.path(), "private", "private");
    let skills = Skills::discover([(dir.path(), "project")]);
    let skill = skills.get("pdf").unwrap();

    let listed = format!("One\nTwo\n\nFiles of this skill, in {}:\n- docs/forms.md", skill.folder().display());
    assert_eq!(skill.instructions().unwrap(), listed);
    assert_eq!(skill.read_file("./docs/forms.md").unwrap(), "Fill them in");
    symlink(dir.path().join("private"), skill.folder().join("link")).unwrap();
    for file in ["../../private", "../../absent", "link", ".env", dir.path().join("private").to_str().unwrap()] {
        assert!(matches!(skill.read_file(file), Err(SkillError::Outside { .. })), "{file}");
    }
    assert!(matches!(skill.read_file("docs"), Err(SkillError::NoFile { .. })));
    write(skill.folder(), "huge.md", &"x".repeat(300_000));
    assert!(matches!(skill.read_file("huge.md"), Err(SkillError::TooLarge { .. })));
}
