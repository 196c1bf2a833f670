//! The workbench's page and the inbox's, and their modules. They hold no data, and are the same for every caller.

const COMMON_STYLE: &str = include_str!("common/style.css");

macro_rules! modules {
    ($($name:literal)*) => { &[$(($name, include_str!($name))),*] };
}

pub struct Page {
    html: &'static str,
    style: &'static str,
    modules: &'static [(&'static str, &'static str)],
}

pub const WORKBENCH: Page = Page {
    html: include_str!("workbench/index.html"),
    style: include_str!("workbench/style.css"),
    modules: modules!(
        "common/dom.js" "common/server.js"
        "workbench/access.js" "workbench/api.js" "workbench/bench.js" "workbench/calls.js"
        "workbench/controls.js" "workbench/copy.js" "workbench/drafts.js" "workbench/editor.js"
        "workbench/explain.js" "workbench/form.js" "workbench/history.js" "workbench/json.js"
        "workbench/keyboard.js" "workbench/list.js" "workbench/main.js" "workbench/preview.js"
        "workbench/problems.js" "workbench/request.js" "workbench/result.js" "workbench/retype.js"
        "workbench/schema.js" "workbench/send.js" "workbench/watch.js"
    ),
};

pub const INBOX: Page = Page {
    html: include_str!("inbox/index.html"),
    style: include_str!("inbox/style.css"),
    modules: modules!("common/dom.js" "common/server.js" "inbox/api.js" "inbox/card.js" "inbox/main.js"),
};

/// Only a page's own style, its first module and what that imports have the nonce.
pub fn content_security_policy(nonce: &str) -> String {
    format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; \
         img-src data:; media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    )
}

impl Page {
    pub fn html(&self, nonce: &str) -> String {
        let style = [COMMON_STYLE, self.style].concat();
        self.html
            .replace("NONCE", nonce)
            .replacen("/* style */", &style, 1)
    }

    pub fn module(&self, name: &str) -> Option<&'static str> {
        let (_, text) = self.modules.iter().find(|(known, _)| *known == name)?;
        Some(text)
    }
}
