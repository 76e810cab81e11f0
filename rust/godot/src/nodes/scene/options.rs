//! Gives scripts the free-form `Options` of a scene's blocks.

use godot::global::type_convert;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use serde_json::Value;

use crate::convert::to_variant;

/// The options of the block at a path such as `Motions/lead/Animation`. An entry's name may itself hold slashes.
pub fn find<'a>(block: &'a Value, path: &str) -> Option<&'a Value> {
    if path.is_empty() {
        return block.get("Options");
    }
    let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
    let child = |key: &str| {
        let in_any_case = || block.as_object()?.iter().find(|own| own.0.eq_ignore_ascii_case(key)).map(|own| own.1);
        block.get(key).or_else(in_any_case)
    };
    ends.into_iter().find_map(|end| find(child(&path[..end])?, path[end..].trim_start_matches('/')))
}

/// Sets the script variables that the options name. Names match regardless of case and underscores.
///
/// Scene files are untrusted, so they cannot set the engine's own properties (above all `script`) or private variables,
/// and a value must suit the variable's type.
pub fn apply(options: &Value, object: &mut Gd<Object>) {
    let fold = |name: &str| name.replace('_', "").to_lowercase();
    for property in object.get_property_list().iter_shared() {
        let name = property.get_or_nil("name").to_string();
        let usage = property.get_or_nil("usage").try_to::<u32>().map_or(0, u64::from);
        let is_open = usage & PropertyUsageFlags::SCRIPT_VARIABLE.ord() != 0 && !name.starts_with('_');
        let given = options.as_object().into_iter().flatten().find(|(key, _)| is_open && fold(key) == fold(&name));
        let Some((_, value)) = given else { continue };
        let is_typed = property.get_or_nil("type").booleanize();
        let default = object.get(&name);
        if let Ok(mut inner) = default.try_to::<Gd<Object>>() {
            apply(value, &mut inner);
        } else if let Some(value) = converted(value, &default).filter(|_| !(is_typed && default.is_nil())) {
            object.set(&name, &value);
        }
    }
}

fn converted(value: &Value, default: &Variant) -> Option<Variant> {
    use VariantType as Type;
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let component = |axis: usize, inherited: f32| {
        let given = value
            .get(axis)
            .or_else(|| value.get(["x", "y", "z"][axis]).or(value.get(["X", "Y", "Z"][axis])))
            .unwrap_or(value);
        number(given).map_or(inherited, |number| number as f32)
    };
    let as_default = |variant: Variant| type_convert(&variant, default.get_type().ord().into());
    match (default.get_type(), value) {
        (_, Value::Null) => None,
        (Type::NIL, _) | (Type::BOOL, Value::Bool(_)) | (Type::DICTIONARY, Value::Object(_)) => Some(to_variant(value)),
        (Type::INT | Type::FLOAT, _) => number(value).map(|number| as_default(number.to_variant())),
        (Type::STRING | Type::STRING_NAME | Type::COLOR, Value::String(_)) => Some(as_default(to_variant(value))),
        (Type::VECTOR3, _) => {
            let inherited = default.to::<Vector3>().to_array();
            Some(Vector3::from_array([0, 1, 2].map(|axis| component(axis, inherited[axis]))).to_variant())
        }
        (Type::ARRAY, Value::Array(_)) => {
            // Assigning converts the items for a typed array.
            let list = default.call("duplicate", &[]);
            list.call("assign", &[to_variant(value)]);
            Some(list)
        }
        (Type::PACKED_STRING_ARRAY | Type::PACKED_FLOAT32_ARRAY | Type::PACKED_INT32_ARRAY, Value::Array(_)) => {
            Some(as_default(to_variant(value)))
        }
        _ => None,
    }
}
