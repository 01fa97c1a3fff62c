//! `toolbang run`: flags and settings become a session, and the prompt becomes its inputs.

mod driver;
mod editor;
mod input;
mod jsonl;
mod live;
mod picker;
mod render;
mod screen;
mod session;
mod slash;

use std::io::{self, IsTerminal};
use std::iter;
use std::num::{NonZeroU32, NonZeroU64};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use toolbang_agent::{Agent, Conversation, Model, Provider, RunSettings};
use toolbang_toolbox::{Allowances, Toolbox};
use toolbang_tools::Workspace;

use self::driver::Driver;
use self::screen::Screen;
use self::session::{Input, Session, conversations_folder};
use crate::{REFUSED, runtime, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to do; anything piped in follows it. With neither, a terminal starts a dialogue
    prompt: Vec<String>,
    /// The model, such as anthropic:claude-sonnet-4-5 or local:NAME
    #[arg(short, long, value_name = "PROVIDER:MODEL")]
    model: Option<Model>,
    /// Run these unasked: tool names, `readonly` or `all`. A destructive tool needs its own name
    #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
    allow: Vec<String>,
    /// What to print on stdout [default: text at a terminal, else plain]
    #[arg(long)]
    format: Option<Format>,
    /// Continue this repository's latest conversation, or the one with this id
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// Wait for piped input beside the prompt, however long it takes to start
    #[arg(long)]
    stdin: bool,
    /// Give up after this many replies to one prompt [default: 100]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// The most tokens in one reply [default: the provider's]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU32>,
    /// The size of the model's context, at four fifths of which the conversation is compacted [default: 200000]
    #[arg(long, value_name = "N")]
    context_tokens: Option<NonZeroU64>,
    /// Try again when the provider is silent for this long [default: 180]
    #[arg(long, value_name = "SECONDS")]
    stall_timeout: Option<NonZeroU32>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// All of the model's text, as it arrives
    Text,
    /// Only the answer
    Plain,
    /// One JSON event a line
    Jsonl,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let format = args.format.unwrap_or(if io::stdout().is_terminal() { Format::Text } else { Format::Plain });
    let screen = Screen::new(format, &workspace.environment);
    let status = converse(args, workspace, &screen).unwrap_or_else(|error| {
        screen.error(format_args!("{error:#}"));
        ExitCode::from(REFUSED)
    });
    screen.take_write_error().map_or(Ok(status), |error| Err(error.into()))
}

fn converse(args: &Args, workspace: &Arc<Workspace>, screen: &Screen) -> anyhow::Result<ExitCode> {
    let folder = conversations_folder(workspace);
    let (resumed_id, words) = args.id_and_words();
    let conversation =
        if args.resume.is_some() { Conversation::resume(&folder, resumed_id)? } else { Conversation::start(&folder) };
    screen.set_session(conversation.id());

    let toolbox =
        Toolbox::withholding(workspace.clone(), Provider::all_key_variables().map(str::to_owned).collect()).watching();
    let settings = args.settings(&toolbox, &conversation)?;
    let allowed = args.allow.iter().map(|word| word.trim().to_owned()).filter(|word| !word.is_empty());
    let (allowances, catalog) = (Allowances::new(allowed.collect(), &toolbox), toolbox.catalog());
    for word in allowances.unknown(&catalog) {
        terminal::warning(format_args!("--allow names `{word}`, which is not a tool here"));
    }
    catalog.notices().iter().for_each(terminal::warning);

    let prompt = input::prompt(&words, args.stdin)?;
    let is_dialogue = prompt.is_empty() && terminal::is_interactive();
    let inputs: Box<dyn Iterator<Item = Input>> = if is_dialogue {
        Box::new(iter::once(Input::Welcome).chain(iter::repeat_with(|| Input::Typed)))
    } else {
        ensure!(
            !prompt.is_empty() || conversation.awaits_reply(),
            "there is no prompt: give one as an argument or on stdin"
        );
        Box::new(given_inputs(prompt).into_iter())
    };

    runtime::block_on(async {
        let driver = Driver::new(is_dialogue)?;
        let model = settings.model.clone();
        let agent = Agent::new(&toolbox, screen, settings, allowances);
        let mut session = Session { toolbox: &toolbox, screen, agent, conversation, model, client: None };
        let status = driver.drive(&mut session, inputs).await;
        toolbox.shut_down().await;
        Ok(status)
    })
}

/// A prompt is one input, unless each of its lines is a slash command.
fn given_inputs(prompt: String) -> Vec<Input> {
    let lines = || prompt.lines().map(str::trim).filter(|line| !line.is_empty());
    if prompt.is_empty() {
        vec![Input::GoOn]
    } else if lines().all(|line| slash::parse(line).is_some()) {
        lines().map(|line| Input::Line(line.to_owned())).collect()
    } else {
        vec![Input::Line(prompt)]
    }
}

impl Args {
    /// In `--resume "go on"`, what follows the flag is the prompt: an id has no spaces.
    fn id_and_words(&self) -> (Option<&str>, String) {
        let value = self.resume.as_deref().filter(|value| !value.is_empty());
        let (id, first_words) =
            if value.is_some_and(|value| value.contains(char::is_whitespace)) { (None, value) } else { (value, None) };
        (id, first_words.into_iter().chain(self.prompt.iter().map(String::as_str)).collect::<Vec<_>>().join(" "))
    }

    /// The flags, then the environment, then the model of a resumed conversation, then the settings files.
    fn settings(&self, toolbox: &Toolbox, conversation: &Conversation) -> anyhow::Result<RunSettings> {
        let model = match (&self.model, toolbox.workspace().environment.text("TOOLBANG_MODEL")) {
            (Some(model), _) => Some(model.clone()),
            (None, Some(name)) => Some(name.parse().context("in TOOLBANG_MODEL")?),
            (None, None) => conversation.last_model().and_then(|name| name.parse().ok()),
        };
        let Self { max_steps, max_tokens, context_tokens, stall_timeout, .. } = *self;
        let flags = RunSettings { model, max_steps, max_tokens, context_tokens, stall_timeout };
        Ok(flags.or(RunSettings::load(&toolbox.policy().settings)?))
    }
}
