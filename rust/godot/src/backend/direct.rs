//! The engine's calls that a frame makes for every bone and blend shape.
//!
//! gdext takes two locks and looks the object up for each call, which costs more than these calls do. A handle here is
//! checked once. None of its calls runs a script, so its node cannot be freed while it is in use.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::LazyLock;

use godot::classes::{MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use godot::sys::{GDExtensionObjectPtr, GodotFfi, interface_fn};

// Each hash is that of the method's signature in Godot's `extension_api.json`, which later versions keep answering to.
static GET_ROTATION: LazyLock<Method> =
    LazyLock::new(|| Method::new("Skeleton3D", "get_bone_pose_rotation", 476865136));
static SET_ROTATION: LazyLock<Method> =
    LazyLock::new(|| Method::new("Skeleton3D", "set_bone_pose_rotation", 2823819782));
static GET_POSITION: LazyLock<Method> =
    LazyLock::new(|| Method::new("Skeleton3D", "get_bone_pose_position", 711720468));
static SET_POSITION: LazyLock<Method> =
    LazyLock::new(|| Method::new("Skeleton3D", "set_bone_pose_position", 1530502735));
static COUNT_SHAPES: LazyLock<Method> =
    LazyLock::new(|| Method::new("MeshInstance3D", "get_blend_shape_count", 3905245786));
static GET_SHAPE: LazyLock<Method> =
    LazyLock::new(|| Method::new("MeshInstance3D", "get_blend_shape_value", 2339986948));
static SET_SHAPE: LazyLock<Method> =
    LazyLock::new(|| Method::new("MeshInstance3D", "set_blend_shape_value", 1602489585));

/// A live skeleton's local poses.
#[derive(Clone, Copy)]
pub struct Bones<'a>(GDExtensionObjectPtr, PhantomData<&'a Gd<Skeleton3D>>);

/// A live mesh's blend shapes.
#[derive(Clone, Copy)]
pub struct Shapes<'a> {
    mesh: GDExtensionObjectPtr,
    count: i64,
    node: PhantomData<&'a Gd<MeshInstance3D>>,
}

impl<'a> Bones<'a> {
    pub fn of(skeleton: &'a Gd<Skeleton3D>) -> Option<Self> {
        skeleton.is_instance_valid().then(|| Self(skeleton.obj_sys(), PhantomData))
    }

    pub fn rotation(self, bone: i32) -> Quaternion {
        // SAFETY: the skeleton is alive, and the method takes an index and returns a quaternion.
        unsafe { GET_ROTATION.get(self.0, bone) }
    }

    pub fn set_rotation(self, bone: i32, rotation: Quaternion) {
        // SAFETY: the skeleton is alive, and the method takes an index and a quaternion.
        unsafe { SET_ROTATION.set(self.0, bone, rotation) }
    }

    pub fn position(self, bone: i32) -> Vector3 {
        // SAFETY: the skeleton is alive, and the method takes an index and returns a vector.
        unsafe { GET_POSITION.get(self.0, bone) }
    }

    pub fn set_position(self, bone: i32, position: Vector3) {
        // SAFETY: the skeleton is alive, and the method takes an index and a vector.
        unsafe { SET_POSITION.set(self.0, bone, position) }
    }
}

impl<'a> Shapes<'a> {
    pub fn of(node: &'a Gd<MeshInstance3D>) -> Option<Self> {
        if !node.is_instance_valid() {
            return None;
        }
        // SAFETY: the mesh is alive, and the method takes nothing and returns an integer.
        let count = unsafe { COUNT_SHAPES.call(node.obj_sys(), &[]) };
        Some(Self { mesh: node.obj_sys(), count, node: PhantomData })
    }

    /// `None` if the mesh has no such shape.
    pub fn weight(self, shape: i32) -> Option<f32> {
        // SAFETY: the mesh is alive, and the method takes an index and returns a float, which is passed as a double.
        (i64::from(shape) < self.count).then(|| unsafe { GET_SHAPE.get::<f64>(self.mesh, shape) } as f32)
    }

    pub fn set_weight(self, shape: i32, weight: f32) {
        // SAFETY: the mesh is alive, and the method takes an index and a float, which is passed as a double.
        unsafe { SET_SHAPE.set(self.mesh, shape, f64::from(weight)) }
    }
}

/// The address of the engine's `MethodBind`, which lasts as long as the engine does.
struct Method(usize);

// Each call needs a live object of the method's class, and types that are laid out as the method's own are.
impl Method {
    fn new(class: &str, name: &str, hash: i64) -> Self {
        let (class, name) = (StringName::from(class), StringName::from(name));
        // SAFETY: both names outlive the call.
        let bind = unsafe { interface_fn!(classdb_get_method_bind)(class.sys().cast(), name.sys().cast(), hash) };
        assert!(!bind.is_null(), "this Godot has no {class}.{name}");
        Self(bind.expose_provenance())
    }

    #[inline]
    unsafe fn get<T: Default>(&self, object: GDExtensionObjectPtr, index: i32) -> T {
        let index = i64::from(index);
        // SAFETY: the caller vouches for the object and the type, and an index is passed as 64 bits.
        unsafe { self.call(object, &[(&raw const index).cast()]) }
    }

    #[inline]
    unsafe fn set<T>(&self, object: GDExtensionObjectPtr, index: i32, value: T) {
        let index = i64::from(index);
        // SAFETY: as above. A method that returns nothing writes no result.
        unsafe { self.call(object, &[(&raw const index).cast(), (&raw const value).cast()]) }
    }

    #[inline]
    unsafe fn call<T: Default>(&self, object: GDExtensionObjectPtr, arguments: &[*const c_void]) -> T {
        let (bind, mut result) = (std::ptr::with_exposed_provenance(self.0), T::default());
        // SAFETY: the caller vouches for the object, the arguments and the result's type.
        unsafe {
            interface_fn!(object_method_bind_ptrcall)(bind, object, arguments.as_ptr().cast(), (&raw mut result).cast())
        };
        result
    }
}
