use odori_sample::vmd::{BoneKey, Vmd};

#[test]
fn switching_physics_off_changes_two_bytes_of_that_key_alone() {
    let on = Vmd { bones: vec![BoneKey::new("左髪1", 0), BoneKey::new("左髪1", 5)], ..Vmd::default() };
    let off = Vmd { physics_off: vec![("左髪1".into(), 5)], ..on.clone() };
    let (first_key, key_size, curves) = (54, 111, 47);
    let mut expected = on.to_bytes();
    expected[first_key + key_size + curves..][2..4].copy_from_slice(&[0x63, 0x0F]);
    assert_eq!(off.to_bytes(), expected);
}
