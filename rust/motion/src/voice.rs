//! One of the sources that a mixing dancer shows.

use crate::face::{Face, Routes};
use crate::mix::FACE;
use crate::pose::{Ingredient, Solver, frame_at};

pub struct Voice {
    pub id: u32,
    pub time: f64,
    pub ingredient: Ingredient,
    performer: Performer,
}

enum Performer {
    Clip(Box<Solver>, Routes),
}

impl Voice {
    pub fn of_clip(id: u32, solver: Solver, routes: Routes) -> Self {
        Self {
            id,
            time: f64::NAN,
            ingredient: Ingredient::default(),
            performer: Performer::Clip(Box::new(solver), routes),
        }
    }

    pub fn solve(&mut self, _delta: f32) {
        self.ingredient.body = match &mut self.performer {
            Performer::Clip(solver, _) => solver.body_at(self.time),
        };
    }

    pub fn add_face(&mut self, influence: f32, face: &mut Face) {
        let Performer::Clip(_, routes) = &mut self.performer;
        routes.add(frame_at(self.time), influence * self.ingredient.shares[FACE], face);
    }
}
