//! The tools of all the definitions that are served together.

use std::collections::HashMap;

use crate::caller::Caller;
use crate::credential::Clients;
use crate::diagnostic::{did_you_mean, quoted};
use crate::load::Loaded;
use crate::outcome::{CallError, ErrorKind};
use crate::plan::{Plan, Tool};

/// One definition, with its connections.
pub struct Service {
    pub plan: Plan,
    pub(super) clients: Clients,
}

pub struct Catalog {
    pub services: Vec<Service>,
    by_name: HashMap<String, (usize, usize)>,
}

impl Catalog {
    pub(super) fn new(definitions: Vec<Loaded>, ignore_proxies: bool) -> Self {
        let service = |Loaded { plan, .. }| Service { clients: Clients::new(plan.tls.clone(), ignore_proxies), plan };
        let services: Vec<Service> = definitions.into_iter().map(service).collect();
        let mut by_name = HashMap::new();
        for (service, Service { plan, .. }) in services.iter().enumerate() {
            by_name
                .extend(plan.tools.iter().enumerate().map(|(index, tool)| (tool.name().to_owned(), (service, index))));
        }
        Self { services, by_name }
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.services.iter().flat_map(|service| &service.plan.tools)
    }

    pub fn tools_for<'a>(&'a self, caller: &Caller) -> impl Iterator<Item = &'a Tool> {
        self.tools().filter(|tool| caller.may_use(tool))
    }

    pub fn find(&self, name: &str, caller: &Caller) -> Result<(&Service, &Tool), CallError> {
        let Some(&(service, index)) = self.by_name.get(name) else {
            let message = format!(
                "There is no tool {}; {}",
                quoted(name),
                did_you_mean(name, self.tools_for(caller).map(Tool::name))
            );
            return Err(CallError::new(ErrorKind::NoSuchTool, message));
        };
        let (service, tool) = (&self.services[service], &self.services[service].plan.tools[index]);
        match caller.missing_scope(tool) {
            None => Ok((service, tool)),
            Some(scope) => {
                let message = format!(
                    "{} needs the scope {}, which the caller does not hold. Nothing was sent.",
                    quoted(name),
                    quoted(scope)
                );
                Err(CallError::new(ErrorKind::Policy, message))
            }
        }
    }

    /// The server's name: that of its definitions.
    pub fn name(&self) -> String {
        self.services.iter().map(|service| service.plan.name.as_str()).collect::<Vec<_>>().join("+")
    }
}
