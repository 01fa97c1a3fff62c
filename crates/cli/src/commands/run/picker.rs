//! Lets the person choose among the models of the providers that are set up.

use std::fmt::Write;

use anyhow::ensure;
use futures::future::join_all;
use toolbang_agent::{Model, Provider};
use toolbang_tools::Environment;

use super::editor::Typed;
use super::render::one_line;
use super::screen::Screen;
use crate::terminal;

const PAGE: usize = 30;

pub(super) const HOW_TO_SET: &str = "pass -m PROVIDER:MODEL, set TOOLBANG_MODEL, or put model = \"PROVIDER:MODEL\" \
    under [run] in your own toolbang.toml or a trusted one";

/// `None` if the person chooses nothing.
pub(super) async fn pick(screen: &Screen, environment: &Environment) -> anyhow::Result<Option<Model>> {
    let providers: Vec<_> = Provider::all().filter(|provider| provider.is_set_up(environment)).collect();
    let keys = Provider::all_key_variables().take(3).collect::<Vec<_>>().join(", ");
    ensure!(!providers.is_empty(), "no provider is set up: set a key ({keys}, ...) or LOCAL_API_URL, or {HOW_TO_SET}");
    let listings = join_all(providers.iter().map(|provider| provider.models(environment))).await;
    let models: Vec<_> =
        listings.into_iter().flat_map(|listing| listing.map_err(terminal::warning)).flatten().collect();

    let mut filter = String::new();
    loop {
        let matching: Vec<_> =
            models.iter().filter(|model| model.to_string().to_lowercase().contains(&filter)).collect();
        screen.print(menu(&matching));
        let prompt = "Model (a number, PROVIDER:MODEL, or text to look for): ";
        let Typed::Line(line) = screen.read_line(prompt, None).await else { return Ok(None) };
        let line = line.trim();
        let numbered = line.parse::<usize>().ok().and_then(|number| matching.get(number.checked_sub(1)?));
        match numbered.map(|&model| model.clone()).or_else(|| line.parse().ok()) {
            None if !line.is_empty() => filter = line.to_lowercase(),
            chosen => return Ok(chosen),
        }
    }
}

fn menu(models: &[&Model]) -> String {
    let mut text = String::new();
    for (index, model) in models.iter().take(PAGE).enumerate() {
        let _ = writeln!(text, "{:>3}  {}", index + 1, one_line(&model.to_string()));
    }
    match models.len() {
        0 => "No model matches.\n".to_owned(),
        1..=PAGE => text,
        count => format!("{text}     and {} more\n", count - PAGE),
    }
}
