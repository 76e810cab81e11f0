//! The song, in C major. The voice and the dancer's mouth both read it.

/// MIDI pitches: the bass note, and a triad voiced near middle C.
#[derive(Clone, Copy)]
pub struct Chord {
    pub bass: i32,
    pub triad: [i32; 3],
}

#[derive(Clone, Copy)]
pub struct Note {
    pub beat: f32,
    pub beats: f32,
    pub pitch: i32,
    /// An index into a, i, u, e, o.
    pub vowel: usize,
}

const C: Chord = Chord { bass: 48, triad: [60, 64, 67] };
const DM: Chord = Chord { bass: 38, triad: [57, 62, 65] };
const EM: Chord = Chord { bass: 40, triad: [59, 64, 67] };
const F: Chord = Chord { bass: 41, triad: [60, 65, 69] };
const G: Chord = Chord { bass: 43, triad: [59, 62, 67] };
const AM: Chord = Chord { bass: 45, triad: [60, 64, 69] };

pub const VERSE_BAR: usize = 2;
pub const CHORUS_BAR: usize = 10;

/// Eight quavers to a bar: a note's letter, octave and vowel, `-` to hold it, or `.` to rest.
pub const BARS: [(Chord, &str); 18] = [
    (F, ".   .   .   .   .   .   .   ."),
    (G, ".   .   .   .   .   .   .   ."),
    (C, "E4o G4o C5o -   C5u D5a E5a -"),
    (AM, "D5i C5o A4e -   -   .   A4o B4a"),
    (F, "C5i -   A4a C5i F5o -   E5u C5e"),
    (G, "D5a -   -   -   .   .   .   ."),
    (DM, "D5a D5a .   F5i E5u -   D5e -"),
    (EM, "B4o B4o .   E5i D5a -   B4u -"),
    (F, "A4u -   C5a -   F5i -   E5e -"),
    (G, "D5o -   -   -   G4a A4a C5u D5e"),
    (F, "E5a -   F5i E5a -   C5o A4u C5i"),
    (G, "D5o -   E5e D5a -   B4i G4o ."),
    (EM, "B4i -   D5a E5e G5a -   E5i D5u"),
    (AM, "C5o -   -   -   .   A4a C5i E5e"),
    (DM, "F5a -   E5i D5o -   A4u D5e E5i"),
    (G, "D5e -   B4o -   D5u -   G5a -"),
    (F, "A5a -   G5i F5a -   E5o D5u -"),
    (C, "C5a -   -   -   -   .   .   ."),
];

pub fn melody() -> Vec<Note> {
    let mut notes: Vec<Note> = Vec::new();
    for (quaver, token) in BARS.iter().flat_map(|(_, line)| line.split_whitespace()).enumerate() {
        match *token.as_bytes() {
            [letter, octave, vowel] => {
                let semitone = b"C D EF G A B".iter().position(|&known| known == letter).expect("a note's letter");
                let vowel = b"aiueo".iter().position(|&known| known == vowel).expect("a vowel");
                let pitch = (i32::from(octave - b'0') + 1) * 12 + semitone as i32;
                notes.push(Note { beat: quaver as f32 / 2.0, beats: 0.5, pitch, vowel });
            }
            [b'-'] => notes.last_mut().expect("a note to hold").beats += 0.5,
            _ => {}
        }
    }
    notes
}
