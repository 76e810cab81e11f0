//! Resources that cross threads.

use godot::prelude::*;

/// A finished resource that threads pass around and do not change.
pub struct Shared<T: GodotClass + Inherits<RefCounted>>(Gd<T>);

// SAFETY: the engine counts references atomically, and its own threaded loader hands resources over in the same way.
unsafe impl<T: GodotClass + Inherits<RefCounted>> Send for Shared<T> {}
// SAFETY: as above; through a shared reference the resource is only cloned, or its reference count read.
unsafe impl<T: GodotClass + Inherits<RefCounted>> Sync for Shared<T> {}

impl<T: GodotClass + Inherits<RefCounted>> Shared<T> {
    pub fn new(resource: Gd<T>) -> Self {
        Self(resource)
    }

    pub fn get(&self) -> Gd<T> {
        self.0.clone()
    }

    pub fn has_other_holders(&self) -> bool {
        self.0.upcast_ref::<RefCounted>().get_reference_count() > 1
    }
}
