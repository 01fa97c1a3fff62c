//! A command that ships, and the `@replaces` pattern that catches it without catching the program's harmless uses.

use super::{CONTAINERS, shipping_use, uses_of};
use crate::command::Invocation;
use crate::names::Names;
use crate::packages::Manager;
use crate::quote::is_plain;
use crate::usage::{COMPOSE, Use, subcommand_used};

/// What these programs do depends on their arguments: one `kubectl apply` has nothing to do with the next.
const GENERAL_PURPOSE: [Names; 3] = [Names(CONTAINERS), Names(COMPOSE), Names("gcloud helm kubectl skopeo")];

/// Other programs may well ignore `--dry-run` and ship all the same.
const HAVE_DRY_RUN: Names =
    Names("bun cargo deno deployctl firebase helm jsr kubectl npm pnpm poetry release-it semantic-release uv wrangler");

/// A longer command is not one that anybody types again word for word.
const MAX_WORDS: usize = 16;

/// A command that plainly ships.
#[derive(Debug)]
pub struct ShippingStep {
    pub(super) command: Invocation,
    pub(super) usage: Use,
}

impl ShippingStep {
    /// A `@replaces` pattern for this step, unless any would also catch everyday work.
    pub fn pattern(&self) -> Option<String> {
        let program = self.command.program().split('@').next()?;
        uses_of(program).next()?;
        let subcommand = subcommand_used(self.usage, &self.command.arguments());
        let is_node_manager = Manager::is_for_node(program);
        let words = match (program, self.usage) {
            // A release pushes with the same words as everyone else, and the other name is only a variable's.
            ("git" | "container-tool", _) => return None,
            // `pnpm release` runs a script, which has a tool of its own.
            _ if is_node_manager && subcommand != Some("publish") => return None,
            ("gh", _) if subcommand == Some("workflow run") => self.known_words(subcommand)?,
            _ if GENERAL_PURPOSE.iter().any(|programs| programs.has(program)) => self.known_words(subcommand)?,
            ("goreleaser", _) => "release !--snapshot".to_owned(),
            (_, Use::Operand(operand)) => format!("... {operand}"),
            (_, Use::Option(option)) => option.to_owned(),
            _ => subcommand.unwrap_or_default().to_owned(),
        };
        let rehearsal = if HAVE_DRY_RUN.has(program) { "!--dry-run" } else { "" };
        let parts: Vec<&str> = [program, &words, rehearsal].into_iter().filter(|part| !part.is_empty()).collect();
        Some(parts.join(" "))
    }

    /// The arguments up to the first that is not plain text, if those ship and say more than the subcommand does.
    fn known_words(&self, subcommand: Option<&str>) -> Option<String> {
        let all = &self.command.args;
        let mut known = self.command.clone();
        known.args.truncate(all.iter().take_while(|word| is_plain(&word.text) && word.text != "-").count());
        if known.args.len() < all.len() {
            known.args.pop_if(|last| last.is_option());
        }
        let operands = known.args.iter().filter(|word| !word.is_option()).count();
        let is_specific = match subcommand {
            Some(subcommand) => operands > subcommand.split(' ').count(),
            None => known.args.len() == all.len(),
        };
        let words: Vec<&str> = known.args.iter().map(|word| word.text.as_str()).collect();
        (is_specific && !known.is_guess && words.len() <= MAX_WORDS && shipping_use(&known).is_some())
            .then(|| words.join(" "))
    }
}
