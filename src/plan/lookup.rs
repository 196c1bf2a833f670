//! A GET that comes before a tool's own request, and whose reply only conditions and templates see.

use http::Method;

use super::{
    Binding, Controls, Hole, Paginate, PathTemplate, Place, Shared, Target, Template, ToolDraft,
    Undeclared,
};
use crate::base::diagnostic::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct LookupDraft {
    pub name: Spanned<String>,
    pub path: Spanned<PathTemplate>,
    /// Its own query parameters, headers and cookies.
    pub parameters: Vec<Binding>,
    /// The tool's pins and inputs that it does not need.
    pub without: Vec<Spanned<String>>,
    pub paginate: Option<Spanned<Paginate>>,
    pub optional: bool,
    pub partial: bool,
}

/// Whether a look-up sends a value that the tool sends outside its body, and so reads what the tool acts on.
pub(super) fn shares_a_value(lookup: &[Binding], tool: &ToolDraft) -> bool {
    let outside_body = tool.bindings.iter().filter(|one| !one.place.is_body());
    outside_body.into_iter().any(|binding| {
        lookup.iter().any(|own| {
            let is_same_placeholder = own.place == Place::Path && own.has_place_of(binding);
            is_same_placeholder
                || own
                    .input_names()
                    .iter()
                    .any(|name| binding.reads_input(name))
        })
    })
}

/// Whether `without` means this binding: by its name in the request, or by its input's.
pub(super) fn is_named_by(name: &str, binding: &Binding) -> bool {
    matches!(binding.place, Place::Query | Place::Header | Place::Cookie)
        && !binding.is_credential()
        && (binding.place.is_same_name(name, &binding.name) || binding.reads_input(name))
}

/// The request of a look-up, as a tool of its own that takes the input of `tool`.
pub(super) fn request_of(
    lookup: &LookupDraft,
    earlier: &[&str],
    tool: &ToolDraft,
    shared: &Shared,
) -> ToolDraft {
    let mut bindings = path_bindings(&lookup.path, tool, shared);
    for own in &lookup.parameters {
        // The upstream must read a list here as it does in the tool's request.
        let namesake = tool.bindings.iter().find(|other| other.has_place_of(own));
        bindings.push(Binding {
            style: namesake.map_or(own.style, |other| other.style),
            ..own.clone()
        });
    }
    let is_same_object = shares_a_value(&bindings, tool) || lookup.path.value == tool.path.value;
    for binding in &tool.bindings {
        let is_of_every_tool = shared.bindings.iter().any(|one| one.span == binding.span);
        let is_wanted = match binding.place {
            Place::Query => is_same_object || is_of_every_tool || binding.is_credential(),
            Place::Header | Place::Cookie => true,
            Place::Path | Place::Body | Place::WholeBody => false,
        };
        let mut without = lookup.without.iter();
        let is_left_out = without.any(|name| is_named_by(&name.value, binding));
        let is_replaced = !is_of_every_tool
            && !binding.is_credential()
            && lookup
                .parameters
                .iter()
                .any(|own| own.has_place_of(binding));
        if is_wanted && is_pin_after(earlier, binding) && !is_left_out && !is_replaced {
            bindings.push(binding.clone());
        }
    }

    let names: Vec<&str> = bindings
        .iter()
        .filter_map(Binding::template)
        .flat_map(Template::input_names)
        .collect();
    let mut free_inputs = Vec::new();
    for input in tool
        .all_inputs()
        .filter(|input| names.iter().any(|name| input.is_named(name)))
    {
        let mut input = input.clone();
        input.required = tool.is_always_given(&input.path);
        free_inputs.push(Span::default().around(input));
    }
    ToolDraft {
        name: tool.name.clone(),
        description: None,
        target: Target::Http,
        method: Method::GET,
        base_url: tool.base_url.clone(),
        path: lookup.path.clone(),
        bindings,
        free_inputs,
        has_own_auth: true,
        body: None,
        undeclared: Undeclared::Dropped,
        projects: false,
        declared: None,
        controls: Controls {
            retries: tool.controls.retries,
            paginate: lookup.paginate.clone(),
            ..Controls::default()
        },
        unrestricted: None,
        lookup_drafts: Vec::new(),
    }
}

/// Whether the caller has no part in it, and it is known once these look-ups have been made.
fn is_pin_after(earlier: &[&str], binding: &Binding) -> bool {
    let is_known = |hole: &Hole| match hole {
        Hole::Lookup(query) => query.paths_read().iter().all(|path| {
            path.first()
                .is_some_and(|name| earlier.contains(&name.as_str()))
        }),
        _ => true,
    };
    binding.input_names().is_empty() && binding.holes().all(is_known)
}

/// A placeholder is filled as the tool's own of that name is, by the definition's pin, or else by that input.
fn path_bindings(path: &Spanned<PathTemplate>, tool: &ToolDraft, shared: &Shared) -> Vec<Binding> {
    let names: indexmap::IndexSet<&str> = path.value.placeholders().collect();
    let mut bindings = Vec::new();
    for name in names {
        let own = tool
            .bindings
            .iter()
            .find(|binding| binding.place == Place::Path && binding.name == name);
        bindings.push(match own.or(shared.path_pin(name)) {
            Some(binding) => binding.clone(),
            None => {
                let hole = Template::hole(path.span.around(Hole::Input(name.into())));
                Binding::from_template(Place::Path, name, hole, path.span)
            }
        });
    }
    bindings
}
