//! Remembers each download and open zip of a load, so that none is fetched or opened twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use odori_motion::threads::lock;

use super::{Address, FindError};

type Outcome<T> = Arc<OnceLock<Result<T, FindError>>>;

pub struct Once<T>(Mutex<HashMap<Address, Outcome<T>>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Once<T> {
    /// Returns the cached result for an address, or makes it. Only callers that want the same address wait.
    pub fn get_or_make(&self, address: &Address, make: impl FnOnce() -> Result<T, FindError>) -> Result<T, FindError> {
        let cell = lock(&self.0).entry(address.clone()).or_default().clone();
        cell.get_or_init(make).clone()
    }
}
