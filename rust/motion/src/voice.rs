//! One of the sources that a mixing dancer shows.

use crate::clip::frame_at;
use crate::playback::mix::{Cue, FACE, Source};
use crate::pose::face::{Face, MorphBindings};
use crate::pose::{BodyIk, Ingredient, Solver};

pub struct Voice {
    pub id: u32,
    source: Source,
    pub time: f64,
    pub ingredient: Ingredient,
    performer: Performer,
}

enum Performer {
    Clip(Box<Solver>, MorphBindings),
    Puppet(Box<BodyIk>),
}

impl Voice {
    pub fn of_clip(cue: &Cue, solver: Solver, routes: MorphBindings) -> Self {
        Self::new(cue, Performer::Clip(Box::new(solver), routes))
    }

    pub fn of_puppet(cue: &Cue, puppet: BodyIk) -> Self {
        Self::new(cue, Performer::Puppet(Box::new(puppet)))
    }

    fn new(cue: &Cue, performer: Performer) -> Self {
        Self { id: cue.voice, source: cue.source, time: f64::NAN, ingredient: Ingredient::default(), performer }
    }

    /// A host's cue may have the id of a guest's own, so the id alone does not say.
    pub fn is_for(&self, cue: &Cue) -> bool {
        self.id == cue.voice && self.source == cue.source
    }

    pub fn puppet(&mut self) -> Option<&mut BodyIk> {
        if let Performer::Puppet(puppet) = &mut self.performer { Some(puppet) } else { None }
    }

    pub fn solve(&mut self, delta: f32) {
        self.ingredient.body = match &mut self.performer {
            Performer::Clip(solver, _) => solver.body_at(self.time),
            Performer::Puppet(puppet) => puppet.solve(delta),
        };
    }

    pub fn add_face(&mut self, influence: f32, face: &mut Face) {
        if let Performer::Clip(_, routes) = &mut self.performer {
            routes.add(frame_at(self.time), influence * self.ingredient.shares[FACE], face);
        }
    }
}
