mod cache;
mod confinement;
mod format;
mod model;
mod paths;
mod sources;
mod support;
mod web;
