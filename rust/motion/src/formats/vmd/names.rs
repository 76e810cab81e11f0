//! Track names: fixed-width fields in an encoding that the file does not state.

use encoding_rs::{Encoding, GBK, SHIFT_JIS, UTF_8};
use rustc_hash::{FxHashMap, FxHashSet};

use super::records::RawName;
use crate::mmd::MmdBone;
use crate::mmd::morphs::is_common_morph;

pub struct Name {
    pub text: String,
    pub is_cut: bool,
}

impl Name {
    fn decode(field: RawName, encoding: &'static Encoding) -> Self {
        let bytes = before_nul(field);
        let text = encoding.decode_without_bom_handling(bytes).0;
        // A field that ends in the middle of a character leaves a replacement character behind.
        let whole = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        Self { text: whole.trim().into(), is_cut: bytes.len() + 1 >= field.len() }
    }

    pub fn bone(&self) -> Option<MmdBone> {
        MmdBone::from_name(&self.text).or_else(|| {
            let may_be_prefix = self.is_cut && !self.text.is_empty();
            may_be_prefix.then(|| MmdBone::from_prefix(&self.text)).flatten()
        })
    }
}

pub fn before_nul(field: &[u8]) -> &[u8] {
    &field[..field.iter().position(|&byte| byte == 0).unwrap_or(field.len())]
}

/// The encoding that gives the most known names. Validity cannot decide: センター in GBK is valid Shift-JIS too.
pub fn likeliest_encoding(names: &[RawName]) -> &'static Encoding {
    let known = |encoding| {
        let names = names.iter().map(|field| Name::decode(field, encoding).text);
        names.filter(|name| MmdBone::from_name(name).is_some() || is_common_morph(name)).count()
    };
    // A tie goes to the last encoding, Shift-JIS.
    [UTF_8, GBK, SHIFT_JIS].into_iter().max_by_key(|&encoding| known(encoding)).unwrap_or(SHIFT_JIS)
}

/// Each name that would not encode to the bytes that it was read from, with those bytes. Names that are cut within
/// different characters may read the same, so all of those are listed, in their order.
pub fn irregular(names: &[RawName], encoding: &'static Encoding) -> Vec<(String, Vec<u8>)> {
    let mut named: Vec<_> =
        names.iter().map(|field| (Name::decode(field, encoding).text, before_nul(field).to_vec())).collect();
    let odd = named.iter().filter(|(text, bytes)| *encoding.encode(text).0 != **bytes);
    let odd: FxHashSet<_> = odd.map(|(text, _)| text.clone()).collect();
    named.retain(|(text, _)| odd.contains(text));
    named
}

/// Keys grouped by track name, with the names in order of first appearance.
pub struct ByName<'a, K> {
    tracks: Vec<(RawName<'a>, Vec<K>)>,
    indices: FxHashMap<&'a [u8], usize>,
    latest: usize,
}

impl<K> Default for ByName<'_, K> {
    fn default() -> Self {
        Self { tracks: Vec::new(), indices: FxHashMap::default(), latest: 0 }
    }
}

impl<'a, K> ByName<'a, K> {
    #[inline]
    pub fn push(&mut self, field: RawName<'a>, key: K) {
        // Most files keep a track's keys together.
        if self.tracks.get(self.latest).is_none_or(|(latest, _)| *latest != field) {
            self.latest = *self.indices.entry(before_nul(field)).or_insert_with(|| {
                self.tracks.push((field, Vec::new()));
                self.tracks.len() - 1
            });
        }
        self.tracks[self.latest].1.push(key);
    }

    pub fn names(&self) -> impl Iterator<Item = RawName<'a>> {
        self.tracks.iter().map(|track| track.0)
    }

    pub fn decoded(self, encoding: &'static Encoding) -> impl Iterator<Item = (Name, Vec<K>)> {
        self.tracks.into_iter().map(move |(field, keys)| (Name::decode(field, encoding), keys))
    }
}
