//! Agents: their definitions, skills and tools, and the loop that runs one against a model.

mod budget;
mod definition;
mod draft;
mod error;
mod library;
mod modes;
mod parallel;
mod partner;
mod preference;
mod runner;
mod session;
mod sight;
mod skills;
mod tools;
mod workspace;

pub use definition::{AgentId, Source};
pub use error::{AgentError, Halt};
pub use library::{Agent, Library, Listing};
pub(crate) use parallel::map_in_parallel;
pub use partner::{Partner, Speech};
pub use preference::Preference;
pub use runner::{Activity, Runner};
pub use session::{Answer, Brief, Task};
pub use tools::{Arguments, Builtin, Parameter, Shell, Supervisor, declare};
pub use workspace::Workspace;
