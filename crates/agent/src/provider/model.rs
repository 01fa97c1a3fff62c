//! Which providers exist, and how `provider:model` names one of their models.

use std::fmt;
use std::str::FromStr;

/// The API that a provider offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Api {
    Anthropic,
    Gemini,
    /// Responses or chat completions, depending on the model.
    OpenAi,
    /// Chat completions, with extensions for reasoning and caching.
    OpenRouter,
    /// Chat completions, with no extensions.
    Compatible,
}

/// A service that hosts models.
#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    /// What comes before the colon.
    pub name: &'static str,
    pub(super) api: Api,
    pub(super) default_url: Option<&'static str>,
    pub(super) key_variables: &'static [&'static str],
    pub(super) needs_key: bool,
}

impl Provider {
    const ALL: &[Self] = &[
        Self::hosted("anthropic", Api::Anthropic, "https://api.anthropic.com/v1/", &["ANTHROPIC_API_KEY"]),
        Self::hosted("openai", Api::OpenAi, "https://api.openai.com/v1/", &["OPENAI_API_KEY"]),
        Self::hosted("gemini", Api::Gemini, "https://generativelanguage.googleapis.com/v1beta/", &["GEMINI_API_KEY"]),
        Self::hosted("openrouter", Api::OpenRouter, "https://openrouter.ai/api/v1/", &["OPENROUTER_API_KEY"]),
        Self::hosted("deepseek", Api::Compatible, "https://api.deepseek.com/v1/", &["DEEPSEEK_API_KEY"]),
        Self::hosted("moonshot", Api::Compatible, "https://api.moonshot.ai/v1/", &["MOONSHOT_API_KEY", "KIMI_API_KEY"]),
        Self::hosted("zai", Api::Compatible, "https://api.z.ai/api/paas/v4/", &["ZAI_API_KEY"]),
        Self::self_hosted("ollama", Some("http://localhost:11434/v1/"), &["OLLAMA_API_KEY"]),
        Self::self_hosted("local", None, &["LOCAL_API_KEY"]),
    ];

    const fn hosted(name: &'static str, api: Api, url: &'static str, keys: &'static [&'static str]) -> Self {
        Self { name, api, default_url: Some(url), key_variables: keys, needs_key: true }
    }

    const fn self_hosted(name: &'static str, url: Option<&'static str>, keys: &'static [&'static str]) -> Self {
        Self { name, api: Api::Compatible, default_url: url, key_variables: keys, needs_key: false }
    }

    /// Every provider.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        Self::ALL.iter()
    }

    /// The variables that hold a key of any provider. No child process gets them unless its tool declares one.
    pub fn all_key_variables() -> impl Iterator<Item = &'static str> {
        Self::all().flat_map(|provider| provider.key_variables).copied()
    }

    fn named(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase();
        let name = match name.as_str() {
            "google" => "gemini",
            "kimi" => "moonshot",
            "z.ai" | "glm" => "zai",
            other => other,
        };
        Self::all().find(|provider| provider.name == name)
    }
}

/// A model of one provider.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub(super) provider: &'static Provider,
    pub(super) name: String,
}

/// Text that names no model.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a model: write PROVIDER:MODEL, where PROVIDER is one of {names}", names = provider_names())]
pub struct UnknownModel(String);

fn provider_names() -> String {
    Provider::all().map(|provider| provider.name).collect::<Vec<_>>().join(", ")
}

impl FromStr for Model {
    type Err = UnknownModel;

    fn from_str(text: &str) -> Result<Self, UnknownModel> {
        text.trim()
            .split_once(':')
            .filter(|(_, name)| !name.trim().is_empty())
            .and_then(|(provider, name)| Some(Self { provider: Provider::named(provider)?, name: name.trim().into() }))
            .ok_or_else(|| UnknownModel(text.to_owned()))
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider.name, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_colon_separates() {
        for (typed, meant) in [("ollama:qwen3:8b", "ollama:qwen3:8b"), (" Kimi: k2", "moonshot:k2")] {
            assert_eq!(typed.parse::<Model>().unwrap().to_string(), meant);
        }
    }

    #[test]
    fn a_bad_name_lists_the_providers() {
        for typed in ["gpt-5", "openai:", "nobody:model"] {
            assert!(typed.parse::<Model>().unwrap_err().to_string().contains("anthropic, openai"));
        }
    }
}
