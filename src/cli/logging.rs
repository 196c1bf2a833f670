//! The server's log, on stderr.

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Operations")]
pub struct LogArgs {
    /// error, warn, info, debug (a line for each call) or trace
    #[arg(long, value_name = "LEVEL", env = "TENON_LOG", default_value = "info")]
    log_level: Level,
    /// How to write the log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogArgs {
    pub fn start(&self) {
        let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        let layer = match self.log_format {
            Format::Text => layer.boxed(),
            Format::Json => layer.json().flatten_event(true).boxed(),
        };
        // Libraries log whole requests, credentials included, so only tenon's own events pass.
        tracing_subscriber::registry().with(layer).with(Targets::new().with_target("tenon", self.log_level)).init();
    }
}
