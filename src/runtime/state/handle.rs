//! The one interface to the state, whichever store holds it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;

use super::location::StateLocation;
use super::records::{Access, DamagedRecord, Records};
use super::shared_store::{STORE_TIMEOUT, SharedStore, SharedStores};
use super::sqlite::Sqlite;
use super::valkey;
use crate::base::reason::Reason;
use crate::call::outcome::CallError;
use crate::plan::Sources;
use crate::runtime::secrets::Store;

const TIMEOUT: Duration = Duration::from_secs(5);

/// Opens nothing until a step needs it.
pub struct States {
    location: StateLocation,
    stores: SharedStores,
    sqlite: OnceLock<Result<Arc<Sqlite>, StateError>>,
}

#[derive(Clone)]
pub enum State {
    Sqlite(Arc<Sqlite>),
    Valkey(SharedStore),
}

/// For the operator. It holds no password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot use the state ({place}): {cause}")]
pub struct StateError {
    place: String,
    cause: String,
}

impl From<StateError> for CallError {
    fn from(error: StateError) -> Self {
        let problem = "The state that this call needs is not available";
        let StateError { place, cause } = error;
        CallError::rate_limited(problem, STORE_TIMEOUT)
            .under_rule(Reason::State)
            .with_operator_message(format!("{problem} ({place}): {cause}."))
    }
}

impl States {
    pub fn new(location: StateLocation) -> Self {
        Self {
            location,
            stores: SharedStores::default(),
            sqlite: OnceLock::new(),
        }
    }

    /// `named` is the store that a definition names.
    pub async fn open(&self, named: Option<&Sources>) -> Result<State, StateError> {
        match self.shared(named).await {
            Ok(Some(store)) => Ok(State::Valkey(store)),
            Ok(None) => self
                .sqlite
                .get_or_init(|| self.start_sqlite())
                .clone()
                .map(State::Sqlite),
            Err(error) => Err(StateError {
                place: "`store redis`".into(),
                cause: error.for_operator().to_string(),
            }),
        }
    }

    pub fn is_shared(&self, named: Option<&Sources>) -> bool {
        match self.location {
            StateLocation::Valkey(_) => true,
            StateLocation::Usual => named.is_some(),
            StateLocation::File(_) | StateLocation::Memory => false,
        }
    }

    /// `None` unless the state is Valkey or Redis.
    pub async fn shared(&self, named: Option<&Sources>) -> Result<Option<SharedStore>, CallError> {
        match (&self.location, named) {
            (StateLocation::Valkey(url), _) => {
                Ok(Some(self.stores.at(url.clone(), "--state".into())))
            }
            (StateLocation::Usual, Some(url)) => self.store(url).await.map(Some),
            _ => Ok(None),
        }
    }

    /// One that a definition names, whatever the state is.
    pub async fn store(&self, url: &Sources) -> Result<SharedStore, CallError> {
        self.stores.open(url).await
    }

    /// Leaves all that was written in the one file.
    pub async fn close(&self) {
        if let Some(Ok(sqlite)) = self.sqlite.get() {
            let _ = tokio::time::timeout(STORE_TIMEOUT, sqlite.close()).await;
        }
    }

    fn start_sqlite(&self) -> Result<Arc<Sqlite>, StateError> {
        let unusable = |cause: String| StateError {
            place: "state.db".into(),
            cause,
        };
        let path = match &self.location {
            StateLocation::File(path) => Some(path.clone()),
            StateLocation::Memory => None,
            StateLocation::Usual | StateLocation::Valkey(_) => {
                Some(usual_file().map_err(unusable)?)
            }
        };
        Sqlite::start(path)
            .map(Arc::new)
            .map_err(|error| unusable(error.to_string()))
    }
}

fn usual_file() -> Result<PathBuf, String> {
    let store = Store::locate().map_err(|error| error.to_string())?;
    Ok(store.file.with_file_name("state.db"))
}

impl State {
    /// Runs `step` on the records with these keys, and stores all its changes or none. It may run more than once.
    ///
    /// After an error the changes may still have been stored, so a step must be one that is safe to lose the answer of.
    pub async fn run<T: Send + 'static>(
        &self,
        access: Access,
        keys: Vec<String>,
        step: impl Fn(&mut Records) -> Result<T, DamagedRecord> + Send + Sync + 'static,
    ) -> Result<T, StateError> {
        let work = async {
            match self {
                Self::Sqlite(sqlite) => sqlite.run(access, keys, step).await,
                // With its own type, a call's future would be nested as deep as the compiler allows.
                Self::Valkey(store) => valkey::run(store, access, &keys, step).boxed().await,
            }
        };
        let result = tokio::time::timeout(TIMEOUT, work).await;
        let result = result.unwrap_or_else(|_| Err("it answers too slowly".into()));
        result.map_err(|cause| StateError {
            place: self.place(),
            cause,
        })
    }

    /// Whether it can be written.
    pub async fn check(&self) -> Result<(), StateError> {
        self.run(Access::Write, Vec::new(), |_| Ok(())).await
    }

    /// Whether it is a file that nothing has made yet.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Sqlite(sqlite) if sqlite.path.as_ref().is_some_and(|path| path.try_exists().is_ok_and(|exists| !exists)))
    }

    pub fn place(&self) -> String {
        match self {
            Self::Sqlite(sqlite) => sqlite
                .path
                .as_ref()
                .map_or("in memory".into(), |path| path.display().to_string()),
            Self::Valkey(store) => store.origin.clone(),
        }
    }
}
