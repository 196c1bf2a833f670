//! `approvals`, `approve` and `deny`, for whoever can open the state.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use super::options::StateArgs;
use super::print::{self, OutputFormat};
use super::{Exit, block_on, browser, exit, prompt};
use crate::base::diagnostic::quoted;
use crate::call::caller::Caller;
use crate::runtime::approvals::{
    Approval, Approvals, Decision, ShownApproval, Undecidable, Verdict,
};
use crate::runtime::state::States;
use crate::server::LocalInbox;

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct ListArgs {
    /// How to print
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: OutputFormat,
    /// Ask about each as it comes, until Ctrl-C
    #[arg(long, conflicts_with = "output")]
    watch: bool,
    /// Decide in a browser, until Ctrl-C
    #[arg(long, conflicts_with_all = ["output", "watch"])]
    open: bool,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Args)]
pub struct ApproveArgs {
    /// As `tenon approvals` lists it
    id: String,
    /// Do not ask, although this is a terminal
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Args)]
pub struct DenyArgs {
    /// As `tenon approvals` lists it
    id: String,
    /// What the caller is told
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    state: StateArgs,
}

fn with_approvals(
    state: &StateArgs,
    work: impl AsyncFnOnce(&Approvals) -> Result<(), Exit>,
) -> Result<(), Exit> {
    block_on(async {
        let states = States::new(state.location());
        let result = work(&Approvals(states.open(None).await?)).await;
        states.close().await;
        result
    })
}

pub fn list(args: &ListArgs) -> Result<(), Exit> {
    if args.watch && !prompt::is_possible() {
        return Err(Exit::usage(
            "--watch asks a person, and so needs a terminal",
        ));
    }
    with_approvals(&args.state, async |approvals| {
        if args.watch {
            return watch(approvals).await;
        }
        if args.open {
            return open_inbox(approvals).await;
        }
        let mut shown = Vec::new();
        for approval in approvals.all().await? {
            shown.extend(approvals.show(&approval).await?);
        }
        if approvals.0.is_absent() {
            print::note(&format!(
                "There is no state at {} yet. If the server has a --state, give the same.",
                approvals.0.place()
            ));
        }
        match args.output {
            OutputFormat::Text if shown.is_empty() => {
                print::note(&format!(
                    "No approval is pending ({}).",
                    approvals.0.place()
                ));
                Ok(())
            }
            OutputFormat::Text => {
                print::line(&Vec::from_iter(shown.iter().map(describe)).join("\n\n"))
            }
            format => print::value(&json!({ "approvals": shown }), format),
        }
    })
}

pub fn approve(args: &ApproveArgs) -> Result<(), Exit> {
    with_approvals(&args.state, async |approvals| {
        let approval = find(approvals, &args.id).await?;
        if let Some(shown) = approvals.show(&approval).await? {
            print::line(&describe(&shown))?;
            if !args.yes
                && prompt::is_possible()
                && !prompt::is_yes(&format!("\nApprove {}?", headline(&shown)))
            {
                print::note("It is still pending.");
                return Err(Exit::silent(exit::POLICY));
            }
        }
        decide(approvals, &approval, Verdict::Approve, None).await
    })
}

pub fn deny(args: &DenyArgs) -> Result<(), Exit> {
    with_approvals(&args.state, async |approvals| {
        let approval = find(approvals, &args.id).await?;
        decide(approvals, &approval, Verdict::Deny, args.reason.clone()).await
    })
}

async fn open_inbox(approvals: &Approvals) -> Result<(), Exit> {
    let cannot_listen = |error| Exit::usage(format!("cannot listen on loopback: {error}"));
    let inbox = LocalInbox::bind().await.map_err(cannot_listen)?;
    let url = inbox.url().map_err(cannot_listen)?;
    print::note(&format!(
        "Whoever opens this address can decide the approvals in {}, until Ctrl-C:",
        approvals.0.place()
    ));
    print::line(&url)?;
    browser::open_from_terminal(url);
    inbox.serve(approvals.clone()).await;
    Ok(())
}

async fn watch(approvals: &Approvals) -> Result<(), Exit> {
    print::note(&format!("Waiting for approvals ({}).", approvals.0.place()));
    let mut asked = HashSet::new();
    loop {
        let all = approvals.all().await?;
        asked.retain(|id| all.iter().any(|one| one.id == *id));
        for approval in all.iter().filter(|one| asked.insert(one.id.clone())) {
            let Some(shown) = approvals.show(approval).await? else {
                continue;
            };
            print::line(&format!("\n{}", describe(&shown)))?;
            prompt::discard_typed_keys();
            let question = format!(
                "\nApprove {}? [y to approve, n to deny, Enter to leave it]",
                headline(&shown)
            );
            let verdict = match prompt::ask(&question) {
                None => return Ok(()),
                Some(answer) if matches!(answer.as_str(), "y" | "yes") => Verdict::Approve,
                Some(answer) if matches!(answer.as_str(), "n" | "no") => Verdict::Deny,
                Some(_) => {
                    print::note("It is still pending.");
                    continue;
                }
            };
            if let Err(failure) = decide(approvals, approval, verdict, None).await {
                print::note(&failure.text);
            }
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

fn headline(shown: &ShownApproval) -> String {
    format!("{} on {} by {}", shown.tool, shown.server, shown.caller)
}

/// Each line of the request has a bar before it, so that none can pass for tenon's own.
fn describe(shown: &ShownApproval) -> String {
    let ShownApproval {
        id,
        message,
        expires,
        ..
    } = shown;
    let by = shown
        .by
        .as_ref()
        .map_or(String::new(), |by| format!(", for {by} to decide"));
    let request = String::from_iter(shown.request.lines().map(|line| format!("\n  | {line}")));
    format!(
        "{id}  {}{by}, until {expires}\n{message}{request}",
        headline(shown)
    )
}

async fn find(approvals: &Approvals, id: &str) -> Result<Approval, Exit> {
    let mut all = approvals.all().await?.into_iter();
    all.find(|one| one.id == id)
        .ok_or_else(|| absent(approvals, id))
}

fn absent(approvals: &Approvals, id: &str) -> Exit {
    Exit::usage(format!(
        "no approval {} is pending ({}); it may have expired or have been used, or be in another --state",
        quoted(id),
        approvals.0.place()
    ))
}

async fn decide(
    approvals: &Approvals,
    approval: &Approval,
    verdict: Verdict,
    reason: Option<String>,
) -> Result<(), Exit> {
    let decision = Decision::new(verdict, Caller::local().name(), reason).map_err(Exit::usage)?;
    match approvals.decide(approval, decision).await? {
        Ok(()) => print::line(&format!("{} is {}.", approval.id, verdict.word())),
        Err(Undecidable::Absent) => Err(absent(approvals, &approval.id)),
        Err(Undecidable::Already(earlier)) => Err(Exit::usage(format!(
            "it has been {} already",
            earlier.word()
        ))),
    }
}
