//! What the blocks of one file have in common.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{homes, unsupported};
use crate::base::diagnostic::{Report, Spanned, close_names, did_you_mean, quoted};

pub const BUILT_IN_SOURCES: &[&str] = &[
    "env",
    "file",
    "literal",
    "secret",
    "caller-header",
    "claim",
    "claim-at",
];

/// Of more names than this, an error lists only the close ones.
const MAX_EXPECTED: usize = 10;

/// What every block of one file needs.
pub struct Context<'a> {
    pub report: &'a Report,
    /// Where relative paths start.
    pub folder: &'a Path,
    /// The operator's own limit on the files that it refers to.
    pub max_file: Option<usize>,
    /// By their names. A guardfile has one set with its bases.
    pub(super) providers: Rc<RefCell<HashMap<String, Spanned<Provider>>>>,
    pub(super) used_providers: Rc<RefCell<HashSet<String>>>,
    /// The texts of this file's `literal` holes, which are meant as they are written.
    pub(super) literals: RefCell<HashSet<String>>,
}

pub(super) struct Provider {
    pub command: Vec<String>,
    /// That of the file that declares it.
    pub folder: PathBuf,
}

impl<'a> Context<'a> {
    pub fn new(report: &'a Report, folder: &'a Path, max_file: Option<usize>) -> Self {
        Self {
            report,
            folder,
            max_file,
            providers: Rc::default(),
            used_providers: Rc::default(),
            literals: RefCell::default(),
        }
    }

    /// For another file of the same definition.
    pub fn in_folder<'b>(&self, folder: &'b Path) -> Context<'b>
    where
        'a: 'b,
    {
        Context {
            report: self.report,
            folder,
            max_file: self.max_file,
            providers: self.providers.clone(),
            used_providers: self.used_providers.clone(),
            literals: RefCell::default(),
        }
    }

    pub(super) fn is_source(&self, name: &str) -> bool {
        BUILT_IN_SOURCES.contains(&name) || self.providers.borrow().contains_key(name)
    }

    /// The built-in sources, and then the declared providers.
    pub(super) fn source_names(&self) -> Vec<String> {
        let mut providers: Vec<String> = self.providers.borrow().keys().cloned().collect();
        providers.sort();
        let built_in = BUILT_IN_SOURCES.iter().map(|name| name.to_string());
        built_in.chain(providers).collect()
    }

    /// `noun` is "node", "property" or "key".
    pub fn report_unknown(
        &self,
        noun: &str,
        name: &Spanned<String>,
        parent: &str,
        known: &[String],
    ) {
        let Spanned { value: name, span } = name;
        if let Some(help) = unsupported::help_for(name) {
            return self.report.error(
                *span,
                format!("the {noun} {} is not supported", quoted(name)),
                help,
            );
        }
        let known = Vec::from_iter(known.iter().map(String::as_str));
        // The same word in another spelling is a slip, and not a setting that is out of place.
        let is_respelt = known
            .iter()
            .any(|own| own.replace('_', "-") == name.replace('_', "-"));
        let places =
            homes::places_of(name, noun == "key").filter(|_| !is_respelt && noun != "property");
        let help = match places {
            Some(places) => format!("it may stand {places}"),
            None if name == "default" => {
                "there are no defaults: pin the value, or leave it to the upstream".into()
            }
            None if known.len() <= MAX_EXPECTED => did_you_mean(name, known),
            None => close_names(name, &known).unwrap_or_else(|| {
                let page = if noun == "key" {
                    "connector"
                } else {
                    "language"
                };
                format!("remove it, or find the setting in the manual's page {page}.md")
            }),
        };
        self.report.error(
            *span,
            format!("unknown {noun} {} in {parent}", quoted(name)),
            help,
        );
    }
}
