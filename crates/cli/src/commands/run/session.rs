//! One run of the agent: a conversation and a model, and what each input does to them.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use toolbang_agent::{Agent, Client, Conversation, Model};
use toolbang_toolbox::Toolbox;
use toolbang_tools::output::summary;
use toolbang_tools::{CancellationToken, Workspace};

use super::editor::{History, Typed};
use super::picker::{self, HOW_TO_SET};
use super::render::one_line;
use super::screen::Screen;
use super::slash::{self, Command};
use crate::terminal::{self, BOLD, DIM};

/// How long `/mcp` waits for other servers to start.
const SERVER_PATIENCE: Duration = Duration::from_secs(10);

/// What to do next.
pub(super) enum Input {
    /// A prompt or a slash command.
    Line(String),
    /// Have the model take up a resumed conversation where it stopped.
    GoOn,
    /// Greet the person, and see that there is a model.
    Welcome,
    /// Read a line from the terminal.
    Typed,
}

pub(super) struct Session<'a> {
    pub toolbox: &'a Toolbox,
    pub screen: &'a Screen,
    pub agent: Agent<'a, Screen>,
    pub conversation: Conversation,
    pub model: Option<Model>,
    /// Built for the first prompt, so that slash commands need no key.
    pub client: Option<Client>,
}

pub(super) fn conversations_folder(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("conversations")
}

impl Session<'_> {
    /// Breaks when the person leaves.
    pub(super) async fn handle(&mut self, input: Input, cancel: &CancellationToken) -> anyhow::Result<ControlFlow<()>> {
        match input {
            Input::Line(line) => return self.interpret(&line, cancel).await,
            Input::GoOn => self.turn(None, cancel).await?,
            Input::Welcome => self.welcome(cancel).await?,
            Input::Typed => {
                let path = self.toolbox.workspace().state_dir().join("history");
                let history = History { path, secrets: self.toolbox.secrets() };
                match cancel.run_until_cancelled(self.screen.read_line("> ", Some(history))).await {
                    Some(Typed::Line(line)) if !line.trim().is_empty() => {
                        return self.interpret(line.trim(), cancel).await;
                    }
                    Some(Typed::Interrupt) => terminal::note("Ctrl-D or /exit leaves"),
                    Some(Typed::End) => return Ok(ControlFlow::Break(())),
                    Some(Typed::Line(_)) | None => {}
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn interpret(&mut self, line: &str, cancel: &CancellationToken) -> anyhow::Result<ControlFlow<()>> {
        let (toolbox, workspace) = (self.toolbox, self.toolbox.workspace());
        match slash::parse(line).transpose().map_err(anyhow::Error::msg)? {
            None => self.turn(Some(line.to_owned()), cancel).await?,
            Some((Command::Exit, _)) => return Ok(ControlFlow::Break(())),
            Some((Command::Help, _)) => self.screen.print(slash::help()),
            Some((Command::Usage, _)) => self.screen.print(slash::usage(&self.conversation)),
            Some((Command::Mcp, _)) => {
                cancel.run_until_cancelled(toolbox.connect_all(SERVER_PATIENCE)).await;
                self.screen.print(slash::sources(workspace, &toolbox.catalog()));
            }
            Some((Command::Tools, _)) => {
                self.screen.print(slash::tools(&self.agent.offered().await, &toolbox.catalog()));
            }
            Some((Command::Clear, _)) => {
                self.conversation = Conversation::start(&conversations_folder(workspace));
                self.screen.set_session(self.conversation.id());
                self.screen.print("This is a new conversation.\n");
            }
            Some((Command::Model, "")) => {
                self.show_model();
                if terminal::is_interactive() {
                    self.pick_model(cancel).await?;
                }
            }
            Some((Command::Model, name)) => self.switch_to(name.parse()?)?,
            Some((Command::Skill, "")) => self.list_skills(),
            Some((Command::Skill, rest)) => self.turn(Some(self.skill_prompt(rest)?), cancel).await?,
        }
        Ok(ControlFlow::Continue(()))
    }

    async fn turn(&mut self, prompt: Option<String>, cancel: &CancellationToken) -> anyhow::Result<()> {
        if self.model.is_none() && terminal::is_interactive() {
            self.pick_model(cancel).await?;
        }
        let model = self.model.as_ref().with_context(|| format!("no model is set: {HOW_TO_SET}"))?;
        let client = match &mut self.client {
            Some(client) => client,
            unbuilt => unbuilt.insert(Client::new(model.clone(), &self.toolbox.workspace().environment)?),
        };
        let ended = self.agent.turn(&mut self.conversation, client, prompt, cancel).await;
        self.screen.end_turn();
        Ok(ended?)
    }

    async fn welcome(&mut self, cancel: &CancellationToken) -> anyhow::Result<()> {
        let tools = terminal::count(self.toolbox.catalog().tools.len(), "tool");
        self.screen.print(format_args!("{BOLD}toolbang{BOLD:#} {DIM}{tools} here; /help lists the commands{DIM:#}\n"));
        if self.model.is_none() {
            return self.pick_model(cancel).await;
        }
        self.show_model();
        Ok(())
    }

    async fn pick_model(&mut self, cancel: &CancellationToken) -> anyhow::Result<()> {
        let picking = picker::pick(self.screen, &self.toolbox.workspace().environment);
        if let Some(model) = cancel.run_until_cancelled(picking).await.transpose()?.flatten() {
            terminal::note(format_args!("to keep this choice, set TOOLBANG_MODEL={model}"));
            self.switch_to(model)?;
        }
        Ok(())
    }

    fn switch_to(&mut self, model: Model) -> anyhow::Result<()> {
        self.client = Some(Client::new(model.clone(), &self.toolbox.workspace().environment)?);
        self.model = Some(model);
        self.show_model();
        Ok(())
    }

    fn show_model(&self) {
        let name = self.model.as_ref().map_or_else(|| "none".to_owned(), |model| one_line(&model.to_string()));
        self.screen.print(format_args!("Model: {name}\n"));
    }

    fn list_skills(&self) {
        let skills = self.toolbox.skills(&self.toolbox.catalog());
        if skills.is_empty() {
            self.screen.print("There are no skills in .agents/skills/.\n");
        }
        for skill in skills.iter() {
            let [name, purpose] = [&skill.name, &summary(&skill.description, 100)].map(|text| one_line(text));
            self.screen.print(format_args!("{BOLD}{name}{BOLD:#}  {purpose}\n"));
        }
    }

    /// `request` is a skill's name, and perhaps a task to use it for.
    fn skill_prompt(&self, request: &str) -> anyhow::Result<String> {
        let (name, task) = request.split_once(char::is_whitespace).unwrap_or((request, ""));
        let instructions = self.toolbox.skills(&self.toolbox.catalog()).get(name)?.instructions()?;
        Ok(format!("Follow the skill `{name}`:\n\n{instructions}\n\n{task}").trim_end().to_owned())
    }
}
