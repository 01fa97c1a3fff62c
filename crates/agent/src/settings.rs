//! The `[run]` section. It chooses who sees the code and what that costs, so it counts only in a trusted file.

use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use toolbang_toolbox::settings::Settings;
use toolbang_tools::Diagnostic;

use crate::provider::{Model, ReplyLimits};

const MAX_STEPS: u32 = 100;
/// A model with less says so when it is full, and is compacted then.
const CONTEXT_TOKENS: u64 = 200_000;
/// Reasoning models and local ones can be silent for minutes before their first token.
const STALL_SECONDS: u32 = 180;

/// What can be set for a run. Whatever is `None` has its default.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunSettings {
    /// The model to use.
    pub model: Option<Model>,
    /// The most replies that one prompt may take.
    pub max_steps: Option<NonZeroU32>,
    /// The most tokens in one reply.
    pub max_tokens: Option<NonZeroU32>,
    /// The size of the model's context.
    pub context_tokens: Option<NonZeroU64>,
    /// How many seconds a provider may be silent.
    pub stall_timeout: Option<NonZeroU32>,
}

impl RunSettings {
    /// Merges the files that count. A fault is an error in any file, trusted or not.
    pub fn load(settings: &Settings) -> Result<Self, Box<Diagnostic>> {
        let trusted = settings.section::<Self>("run")?.into_iter().filter(|section| section.file.trusted);
        Ok(trusted.fold(Self::default(), |merged, section| merged.or(section.value)))
    }

    /// These settings, with `fallback` for what they leave open.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        Self {
            model: self.model.or(fallback.model),
            max_steps: self.max_steps.or(fallback.max_steps),
            max_tokens: self.max_tokens.or(fallback.max_tokens),
            context_tokens: self.context_tokens.or(fallback.context_tokens),
            stall_timeout: self.stall_timeout.or(fallback.stall_timeout),
        }
    }

    pub(crate) fn steps(&self) -> u32 {
        self.max_steps.map_or(MAX_STEPS, NonZeroU32::get)
    }

    /// The size at which a conversation is compacted. The rest is room for the next results and reply.
    pub(crate) fn compaction_tokens(&self) -> u64 {
        self.context_tokens.map_or(CONTEXT_TOKENS, NonZeroU64::get) / 5 * 4
    }

    pub(crate) fn reply_limits(&self) -> ReplyLimits {
        ReplyLimits {
            stall_timeout: Duration::from_secs(self.stall_timeout.map_or(STALL_SECONDS, NonZeroU32::get).into()),
            max_tokens: self.max_tokens.map(NonZeroU32::get),
        }
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
