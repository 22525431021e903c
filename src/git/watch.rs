use super::{Repo, error::*};
pub struct Watcher(());
impl Repo {
    pub fn watch(&self, _: impl Fn() + Send + 'static) -> Result<Watcher> {
        Ok(Watcher(()))
    }
}
