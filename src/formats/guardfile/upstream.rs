//! Where a guardfile's requests go, and the description of what is there.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::family::Family;
use super::reader::Reader;
use super::spec::SpecFile;
use super::{base_url, mcp};
use crate::base::diagnostic::Spanned;
use crate::formats::openapi::{self, Document};
use crate::formats::settings::{Block, Context};
use crate::plan::BaseUrl;

pub struct Upstream {
    /// Also if it cannot be read.
    pub has_spec: bool,
    /// What `spec` names.
    pub description: Option<Document>,
    /// What `base-url` says.
    pub own_base_url: Option<BaseUrl>,
    /// That, or else the description's server.
    pub base_url: Arc<BaseUrl>,
    /// Also if the node is wrong.
    pub is_mcp: bool,
    pub mcp: Option<mcp::McpUpstream>,
    /// Those of bases, in whose place an heir has its own.
    replaced_specs: Vec<SpecFile>,
    replaced_descriptions: OnceCell<Vec<Document>>,
}

/// Each holds `None` if it has been reported.
#[derive(PartialEq)]
enum Address {
    BaseUrl(Option<BaseUrl>),
    Mcp(Option<mcp::Server>),
}

impl Upstream {
    /// What is missing has been reported, and gets a stand-in, so that the grants are checked too.
    pub fn read(wraps: &mut [Reader<'_>], family: &Family) -> Option<Self> {
        let mut specs = Vec::new();
        let mut addresses = Vec::new();
        for wrap in wraps.iter_mut() {
            let spec = SpecFile::read(wrap);
            specs.extend(wrap.if_written("spec", spec));
            addresses.extend(read_address(wrap));
        }
        let wrap = wraps.last()?;
        let mut replaced_specs: Vec<SpecFile> =
            specs.iter().filter_map(|spec| spec.value.clone()).collect();
        let spec = family.choose("`spec`", specs, PartialEq::eq, wrap.report());
        let has_spec = spec.is_some();
        let spec = spec.and_then(|spec| spec.value);
        replaced_specs.retain(|other| Some(other) != spec.as_ref());
        let address = family.choose("`base-url`", addresses, PartialEq::eq, wrap.report());
        let upstream = match address.map(|address| address.value) {
            Some(Address::Mcp(server)) => Self::of_mcp(wrap, server, has_spec, spec),
            Some(Address::BaseUrl(url)) => Self::of_http(wrap, Some(url), has_spec, spec),
            None => Self::of_http(wrap, None, has_spec, spec),
        };
        Some(Self {
            replaced_specs,
            ..upstream
        })
    }

    /// They are read only for a `never` that names an operation.
    pub fn replaced_descriptions(&self, context: &Context<'_>) -> &[Document] {
        let open = |spec: &SpecFile| {
            if self.is_mcp {
                spec.open_snapshot(context).map(|all| all.document)
            } else {
                spec.open(context)
            }
        };
        self.replaced_descriptions
            .get_or_init(|| self.replaced_specs.iter().filter_map(open).collect())
    }

    /// The files of all the descriptions that have been read.
    pub fn into_files(self) -> Vec<PathBuf> {
        let replaced = self.replaced_descriptions.into_inner().unwrap_or_default();
        let all = self.description.into_iter().chain(replaced);
        all.flat_map(|document| document.files).collect()
    }

    /// `written` is there if a file has a `base-url`, and holds it if it is usable.
    fn of_http(
        wrap: &Reader<'_>,
        written: Option<Option<BaseUrl>>,
        has_spec: bool,
        spec: Option<SpecFile>,
    ) -> Self {
        let description = spec.and_then(|spec| spec.open(wrap.context()));
        let base_url = match (&written, &description) {
            (Some(written), _) => written.clone(),
            // A description that cannot be read has been reported, and might have named the server.
            (None, None) if has_spec => None,
            (None, description) => {
                let server = description
                    .as_ref()
                    .and_then(|api| openapi::main_server(api).ok());
                wrap.require("base-url", server).map(BaseUrl::Fixed)
            }
        };
        Self {
            has_spec,
            description,
            own_base_url: written.flatten(),
            base_url: or_stand_in(base_url),
            is_mcp: false,
            mcp: None,
            replaced_specs: Vec::new(),
            replaced_descriptions: OnceCell::new(),
        }
    }

    fn of_mcp(
        wrap: &Reader<'_>,
        server: Option<mcp::Server>,
        has_spec: bool,
        spec: Option<SpecFile>,
    ) -> Self {
        if !has_spec {
            wrap.error(
                "has an `mcp`, but no `spec` with the server's tools",
                "write both with `tenon import --mcp-url URL -o FILE.kdl`, or `tenon import -o FILE.kdl --mcp -- COMMAND…`",
            );
        }
        let (description, input_schemas) = spec
            .and_then(|spec| spec.open_snapshot(wrap.context()))
            .map(|snapshot| (snapshot.document, snapshot.input_schemas))
            .unzip();
        Self {
            has_spec: true,
            description,
            own_base_url: None,
            base_url: or_stand_in(server.as_ref().map(|server| server.base_url.clone())),
            is_mcp: true,
            mcp: server.map(|server| mcp::McpUpstream {
                server,
                input_schemas: input_schemas.unwrap_or_default(),
            }),
            replaced_specs: Vec::new(),
            replaced_descriptions: OnceCell::new(),
        }
    }

    pub fn is_command(&self) -> bool {
        self.mcp.as_ref().is_some_and(|mcp| mcp.server.is_command())
    }
}

fn or_stand_in(base_url: Option<BaseUrl>) -> Arc<BaseUrl> {
    Arc::new(base_url.unwrap_or(BaseUrl::Fixed(String::new())))
}

fn read_address(wrap: &mut Reader<'_>) -> Option<Spanned<Address>> {
    let base_url = Address::BaseUrl(base_url::read(wrap));
    let server = Address::Mcp(mcp::Server::read(wrap));
    let base_url = wrap.if_written("base-url", base_url);
    let server = wrap.if_written("mcp", server);
    if let (Some(base_url), Some(server)) = (&base_url, &server) {
        let message = "`wrap` has both `base-url` and `mcp`";
        wrap.report().clash(
            base_url.span,
            server.span,
            message,
            "keep one; a file has one upstream",
        );
    }
    server.or(base_url)
}
