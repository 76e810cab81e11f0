//! Converts between the engine's values and plain Rust ones.

use glam::{Affine3A, Quat, Vec3, Vec4};
use godot::classes::{DisplayServer, RenderingServer};
use godot::prelude::*;
use serde_json::Value;

pub trait ToPlain {
    type Plain;
    fn plain(self) -> Self::Plain;
}

pub trait ToEngine {
    type Engine;
    fn engine(self) -> Self::Engine;
}

impl ToPlain for Vector3 {
    type Plain = Vec3;

    fn plain(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}

impl ToEngine for Vec3 {
    type Engine = Vector3;

    fn engine(self) -> Vector3 {
        Vector3::new(self.x, self.y, self.z)
    }
}

impl ToPlain for Quaternion {
    type Plain = Quat;

    fn plain(self) -> Quat {
        Quat::from_xyzw(self.x, self.y, self.z, self.w)
    }
}

impl ToEngine for Quat {
    type Engine = Quaternion;

    fn engine(self) -> Quaternion {
        Quaternion::new(self.x, self.y, self.z, self.w)
    }
}

impl ToPlain for Transform3D {
    type Plain = Affine3A;

    fn plain(self) -> Affine3A {
        let [x, y, z] = self.basis.to_cols().map(|column| column.plain().into());
        Affine3A::from_cols(x, y, z, self.origin.plain().into())
    }
}

impl ToEngine for Affine3A {
    type Engine = Transform3D;

    fn engine(self) -> Transform3D {
        let [x, y, z, origin] = self.to_cols_array_2d().map(Vector3::from_array);
        Transform3D::from_cols(x, y, z, origin)
    }
}

/// A node's global transform as physics interpolation draws it. In a physics tick it is the one that physics has.
pub fn drawn_transform<T: Inherits<Node3D>>(node: &Gd<T>) -> Affine3A {
    node.clone().upcast_mut().get_global_transform_interpolated().plain()
}

/// A linear colour as the engine's properties hold it.
pub fn srgb_color(linear: Vec4) -> Color {
    Color::from_rgba(linear.x.max(0.0), linear.y.max(0.0), linear.z.max(0.0), linear.w).linear_to_srgb()
}

pub fn to_variant(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(truth) => truth.to_variant(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).to_variant(), |whole| whole.to_variant())
        }
        // A NUL would end the engine's string, with an error.
        Value::String(text) => text.replace('\0', "").to_variant(),
        Value::Array(items) => items.iter().map(to_variant).collect::<VarArray>().to_variant(),
        Value::Object(_) => to_dictionary(value).to_variant(),
    }
}

/// Converts a JSON object. Any other value gives an empty dictionary.
pub fn to_dictionary(value: &Value) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in value.as_object().into_iter().flatten() {
        dictionary.set(&key.replace('\0', "").to_variant(), &to_variant(value));
    }
    dictionary
}

/// `None` if the value nests deeper than `depth_left`, as a dictionary that holds itself does.
pub fn to_json(variant: &Variant, depth_left: usize) -> Option<Value> {
    let inner = |variant: &Variant| to_json(variant, depth_left.checked_sub(1)?);
    Some(match variant.get_type() {
        VariantType::NIL => Value::Null,
        VariantType::BOOL => variant.to::<bool>().into(),
        VariantType::INT => variant.to::<i64>().into(),
        VariantType::FLOAT => variant.to::<f64>().into(),
        VariantType::VECTOR3 => variant.to::<Vector3>().to_array().as_slice().into(),
        VariantType::VECTOR3I => variant.to::<Vector3i>().to_array().as_slice().into(),
        VariantType::PACKED_STRING_ARRAY => {
            variant.to::<PackedStringArray>().as_slice().iter().map(GString::to_string).collect()
        }
        VariantType::ARRAY => variant.to::<AnyArray>().iter_shared().map(|item| inner(&item)).collect::<Option<_>>()?,
        VariantType::DICTIONARY => {
            let dictionary = variant.to::<AnyDictionary>();
            dictionary
                .iter_shared()
                .map(|(key, value)| Some((key.to_string(), inner(&value)?)))
                .collect::<Option<_>>()?
        }
        _ => variant.to_string().into(),
    })
}

/// Looks up an object by its id. `None` if it has been freed, or is not a `T`.
pub fn alive<T: GodotClass>(id: impl Into<Option<InstanceId>>) -> Option<Gd<T>> {
    Gd::try_from_instance_id(id.into()?).ok()
}

/// A node and its descendants, breadth first. Internal children are left out.
pub fn subtree(root: &Gd<Node>) -> Vec<Gd<Node>> {
    let mut nodes = vec![root.clone()];
    let mut next = 0;
    while let Some(children) = nodes.get(next).map(|node| node.get_children()) {
        nodes.extend(children.iter_shared());
        next += 1;
    }
    nodes
}

/// The nodes of one class in `subtree`.
pub fn find_all<T: Inherits<Node>>(root: &Gd<Node>) -> Vec<Gd<T>> {
    subtree(root).into_iter().filter_map(|node| node.try_cast().ok()).collect()
}

/// A node's parent, then that one's, and so on.
pub fn ancestors(node: &Node) -> impl Iterator<Item = Gd<Node>> + use<> {
    std::iter::successors(node.get_parent(), |node| node.get_parent())
}

/// An object's metadata, if it has an entry of this name and type.
pub fn meta_of<T: FromGodot>(object: &Object, name: &str) -> Option<T> {
    if object.has_meta(name) { object.get_meta(name).try_to().ok() } else { None }
}

/// The transform from a node's space to an ancestor's. The nodes need not be in the tree.
pub fn transform_within(node: &Gd<Node>, ancestor: &Gd<Node>) -> Transform3D {
    let chain = std::iter::successors(Some(node.clone()), |node| node.get_parent()).take_while(|node| node != ancestor);
    chain
        .filter_map(|node| node.try_cast::<Node3D>().ok())
        .fold(Transform3D::IDENTITY, |inner, node| node.get_transform() * inner)
}

pub fn is_editor() -> bool {
    godot::classes::Engine::singleton().is_editor_hint()
}

/// Runs `work` on the main thread at the end of this frame or physics tick, unless the object has been freed by then.
pub fn defer<T: GodotClass>(id: InstanceId, work: impl Fn(Gd<T>) + Send + Sync + 'static) {
    let run = move |_: &[&Variant]| {
        if let Some(object) = alive(id) {
            work(object);
        }
    };
    Callable::from_sync_fn("Odori", run).call_deferred(&[]);
}

/// An argument of any type whose default is `null`.
#[derive(Clone, Debug, Default)]
pub struct OrNull(pub Variant);

impl GodotConvert for OrNull {
    type Via = Variant;

    fn godot_shape() -> godot::meta::shape::GodotShape {
        Variant::godot_shape()
    }
}

impl ToGodot for OrNull {
    type Pass = godot::meta::conv::ByValue;

    fn to_godot(&self) -> Variant {
        self.0.clone()
    }
}

impl FromGodot for OrNull {
    fn try_from_godot(variant: Variant) -> Result<Self, ConvertError> {
        Ok(Self(variant))
    }
}

// SAFETY: the only value that is used as a default is `null`, which nothing can change.
unsafe impl godot::meta::GodotImmutable for OrNull {}

pub fn is_headless() -> bool {
    DisplayServer::singleton().get_name() == "headless"
}

pub fn is_compatibility() -> bool {
    RenderingServer::singleton().get_current_rendering_method() == "gl_compatibility"
}
