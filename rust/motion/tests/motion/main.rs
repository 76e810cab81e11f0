mod accuracy;
mod body_adjust;
mod clock;
mod crew;
mod pose;
mod rig;
mod support;
mod vmd;
