//! Agent Skills: instructions in `.agents/skills/NAME/SKILL.md` that a model loads on demand.
//!
//! [`Skills::discover`] reads only the front matter of each skill. A body and the files beside it are read when they
//! are asked for, so an edit applies to the next load. Nothing here runs a skill's code.

mod discovery;
mod front_matter;
mod skill;

pub use discovery::Skills;
pub use skill::{Skill, SkillError};
